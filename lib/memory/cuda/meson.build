gstcuda_loader_sources = files('gstcuda.c')
engine_sources += gstcuda_loader_sources + files('context.c', 'egl.c', 'tensor.c', 'video.c')

# The library's API is unstable, so a release that CI has not checked must pass the check here.
gstcuda_last_minor = 28
gst_minor = gst_dep.version().split('.')[1].to_int()
if gst_minor > gstcuda_last_minor
  if cc.compiles(files('gstcuda-abi.c'), args: cuda_include_args, dependencies: gst_video_dep,
      include_directories: root_include, name: 'agreement with GStreamer\'s CUDA headers')
    gstcuda_last_minor = gst_minor
  else
    warning('No CUDAMemory: the headers of gst-plugins-bad are missing, or have changed')
  endif
endif
config.set('GST_CUDA_LAST_MINOR', gstcuda_last_minor)
