plugin_sources += files(
  'batch-caps.c',
  'batch-input.c',
  'batch-output.c',
  'batch-pad.c',
  'batch-schedule.c',
  'client.c',
  'frame-queue.c',
  'frame-sender.c',
  'gpubatch.c',
  'gpupostproc.c',
  'gpuinfer.c',
  'gpupreproc.c',
  'gpusrc.c',
  'gputensorview.c',
  'postproc-fan-out.c',
  'postproc-model.c',
  'postproc-pad.c',
  'postproc-results.c',
  'postproc-upstream.c',
  'properties.c',
  'src-connection.c',
  'src-location.c',
  'src-queue.c',
  'src-thread.c',
  'timing.c',
  'transform.c',
)

# gpudspreproc is built with these too.
upstream_sources = files('codec-data.c', 'exif.c', 'upstream.c')
codecparsers_dep = dependency('gstreamer-codecparsers-1.0', version: gst_version, required: false)
config.set('HAVE_CODECPARSERS', codecparsers_dep.found())
upstream_deps = [dependency('gstreamer-tag-1.0', version: gst_version), codecparsers_dep]
plugin_sources += upstream_sources
plugin_deps += upstream_deps

pango_dep = dependency('pangocairo', version: '>= 1.44', required: get_option('overlay'))
config.set('HAVE_OVERLAY', pango_dep.found())
summary('gpuoverlay', pango_dep.found() ? 'yes' : 'no: needs libpango1.0-dev')
if pango_dep.found()
  plugin_sources += files('canvas.c', 'gpuoverlay.c')
  plugin_deps += pango_dep
endif
