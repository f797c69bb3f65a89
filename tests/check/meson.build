reference_lib = static_library('reference', 'picture.c', 'reference.c', 'reference-compare.c',
  dependencies: kernels_dep)
reference_dep = declare_dependency(dependencies: kernels_dep, link_with: reference_lib)

subdir('kernels')
subdir('elements')
subdir('routes')

config_cases_lib = static_library('config-cases', 'config-cases.c', 'model-text.c',
  dependencies: settings_dep)
foreach name : ['numbers', 'recipes', 'config-files', 'config-groups', 'config-json']
  test(name, executable(name, name + '.c', dependencies: settings_dep, link_with: config_cases_lib),
    args: '--tap', protocol: 'tap', suite: 'settings')
endforeach

if have_cuda
  subdir('cuda-routes')
  test('cuda-backend', executable('cuda-backend', 'cuda-backend.c', dependencies: kernels_dep),
    suite: 'cuda')
  cuda_cases = executable('cuda-backend-cases', 'cuda-backend-cases.c',
    dependencies: kernel_cases_dep)
  test('cuda-backend-cases', cuda_cases, args: ['--backend', 'cuda'], suite: 'cuda', timeout: 300)
  test('cuda-backend-cases-in-parts', cuda_cases,
    args: ['--backend', 'cuda', '--part-bytes', '1024', '--cases', '300'], suite: 'cuda',
    timeout: 300)
endif

if have_vulkan
  test('vulkan-backend',
    executable('vulkan-backend', 'vulkan-backend.c', 'vulkan-backend-borrowed.c',
      'vulkan-backend-faults.c', 'vulkan-backend-helpers.c',
      dependencies: [kernel_cases_dep, dependency('vulkan')]),
    suite: 'vulkan', timeout: 300)
  add_test_setup('vulkan_validation', exe_wrapper: find_program('vulkan-validate.sh'),
    timeout_multiplier: 3)
endif
subdir('faults')
