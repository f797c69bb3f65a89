plugin_sources += files(
  'batch-gather.c',
  'batch-pad.c',
  'batch-schedule.c',
  'client.c',
  'codec-data.c',
  'exif.c',
  'frame-queue.c',
  'frame-sender.c',
  'gpubatch.c',
  'gpupreproc.c',
  'gpusrc.c',
  'gputensorview.c',
  'src-connection.c',
  'src-location.c',
  'src-queue.c',
  'src-thread.c',
  'transform.c',
  'upstream.c',
)

codecparsers_dep = dependency('gstreamer-codecparsers-1.0', version: gst_version, required: false)
config.set('HAVE_CODECPARSERS', codecparsers_dep.found())
plugin_deps += [dependency('gstreamer-tag-1.0', version: gst_version), codecparsers_dep]
