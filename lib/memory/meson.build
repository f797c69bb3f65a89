engine_sources += files(
  'formats.c',
  'host-pool.c',
  'import.c', 'memory.c',
  'routes.c',
  'system-export.c',
  'system-import.c',
  'unpack-import.c',
)
subdir('dmabuf')
subdir('vulkan')
if have_cuda
  subdir('cuda')
  subdir('nvmm')
endif
