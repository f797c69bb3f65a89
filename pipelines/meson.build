gst_app_dep = dependency('gstreamer-app-1.0', version: gst_version)
demo = executable('gpupreproc-demo', 'demo.c', dependencies: [gst_app_dep, gst_video_dep])
