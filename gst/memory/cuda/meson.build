plugin_sources += files('context.c', 'egl.c', 'gstcuda.c', 'machine.c', 'pool.c', 'tensor.c',
  'tensor-export.c', 'timeline.c', 'users.c', 'video-export.c', 'video-import.c')
