plugin_deps += dependency('gstreamer-allocators-1.0', version: gst_version)
plugin_sources += files('cache.c', 'caps.c', 'import.c', 'mapping.c')
if have_cuda
  plugin_sources += files('egl-image.c', 'into-cuda.c')
endif
if have_vulkan
  plugin_sources += files('into-vulkan.c')
endif
