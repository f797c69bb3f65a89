# Only the headers: the library is opened at run time. Its structs change again after 1.28.
have_gst_vulkan = have_vulkan and gst_dep.version().version_compare('< 1.29')
if have_gst_vulkan
  have_gst_vulkan = cc.has_header('gst/vulkan/vulkan.h',
    dependencies: [gst_video_dep, vulkan_headers_dep])
endif
summary('Vulkan memory', have_gst_vulkan ? 'yes' :
  'no: needs the Vulkan back end, and libgstreamer-plugins-bad1.0-dev of GStreamer 1.28 or older')

if have_gst_vulkan
  config.set('HAVE_GST_VULKAN', 1)
  engine_sources += files('buffer.c', 'device.c', 'image.c', 'image-copy.c', 'library.c')
endif
