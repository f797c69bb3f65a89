kernel_sources = files('backend.c', 'error.c', 'format.c', 'geometry.c', 'mapping.c', 'size-rules.c',
  'parts.c', 'plan.c', 'table.c', 'table-cache.c', 'tone-map.c', 'values.c')
kernel_sources += files('loader.c', 'workers.c')
kernel_deps = [glib_dep, gmodule_dep, math_dep, threads_dep]
# Parts that need compiler flags of their own.
kernel_libs = []

subdir('cpu')
subdir('cuda')
subdir('vulkan')

kernels_lib = static_library('gppkernels', kernel_sources,
  include_directories: root_include,
  dependencies: kernel_deps,
  link_with: kernel_libs)
kernels_dep = declare_dependency(
  include_directories: root_include,
  dependencies: kernel_deps,
  link_with: kernels_lib)
