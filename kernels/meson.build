kernel_sources = files(
  'backend.c',
  'copier.c',
  'device.c',
  'error.c',
  'footprint.c',
  'format.c',
  'geometry.c',
  'homography.c',
  'lens.c',
  'loader.c',
  'mapping.c',
  'mesh.c',
  'parts.c',
  'plan-warp.c',
  'plan.c',
  'release-queue.c',
  'shape.c',
  'size-rules.c',
  'table-cache.c',
  'table.c',
  'tone-map.c',
  'values.c',
  'workers.c',
)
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
