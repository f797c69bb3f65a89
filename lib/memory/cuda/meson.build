gstcuda_loader_sources = files('gstcuda.c')
engine_sources += gstcuda_loader_sources + files('context.c', 'egl.c', 'tensor.c', 'video.c')
