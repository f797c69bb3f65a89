test('vulkan-backend',
  executable('vulkan-backend', 'backend.c', 'borrowed.c',
    'faults.c', 'helpers.c',
    dependencies: [kernel_cases_dep, dependency('vulkan')]),
  suite: 'vulkan', timeout: 300)
add_test_setup('vulkan_validation', exe_wrapper: find_program('validate.sh'),
  timeout_multiplier: 3)
