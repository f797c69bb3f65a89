engine_sources += files('allocator.c', 'context.c', 'formats.c', 'import.c', 'memory.c',
  'system-import.c', 'system-storage.c', 'unpack-import.c')
subdir('dmabuf')
subdir('vulkan')
if have_cuda
  subdir('cuda')
  subdir('nvmm')
endif
