engine_sources += files('choice.c', 'detections.c', 'engine.c', 'frame.c', 'gather.c',
  'meta-transform.c',
  'negotiate.c', 'object.c', 'offers.c', 'output-size.c', 'package.c', 'region-shape.c', 'regions.c', 'source.c',
  'stats.c', 'tensor-caps.c', 'video-caps.c')

analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24', required: false)
config.set('HAVE_ANALYTICS', analytics_dep.found())
engine_deps += analytics_dep
summary('Analytics detections',
  analytics_dep.found() ? 'yes' : 'no: needs GStreamer 1.24 and libgstreamer-plugins-bad1.0-dev')
