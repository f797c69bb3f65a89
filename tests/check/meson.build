reference_lib = static_library('reference', 'picture.c', 'reference.c', 'reference-compare.c',
  dependencies: kernels_dep)
reference_dep = declare_dependency(dependencies: kernels_dep, link_with: reference_lib)

subdir('kernels')
subdir('elements')
subdir('memory')
subdir('settings')
subdir('faults')
