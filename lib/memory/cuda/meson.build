gstcuda_loader_sources = files('gstcuda.c')
engine_sources += gstcuda_loader_sources + files('context.c', 'egl.c', 'pool.c', 'tensor.c',
  'tensor-export.c', 'timeline.c', 'users.c', 'video-export.c', 'video-import.c')
