engine_deps += dependency('gstreamer-allocators-1.0', version: gst_version)
engine_sources += files('cache.c', 'caps.c', 'import.c')
if have_cuda
  engine_sources += files('into-cuda.c')
endif
if have_vulkan
  engine_sources += files('into-vulkan.c')
endif
