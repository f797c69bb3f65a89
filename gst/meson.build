# Settings need no GStreamer, so tests and fuzzers link them directly.
settings_sources = files('settings/model.c', 'settings/numbers.c', 'settings/recipes.c')
settings_deps = [kernels_dep]
subdir('config')

settings_lib = static_library('gppsettings', settings_sources,
  dependencies: settings_deps,
  gnu_symbol_visibility: 'hidden')
settings_dep = declare_dependency(dependencies: settings_deps, link_with: settings_lib)

# Shared with the installed library.
tensor_caps_sources = files('caps/dimensions.c', 'caps/tensor-caps.c')

plugin_sources = tensor_caps_sources + files(
  'caps/negotiate.c', 'caps/offers.c', 'caps/video-caps.c',
  'elements/batch-gather.c', 'elements/batch-pad.c',
  'elements/gpubatch.c', 'elements/gpunormalize.c', 'elements/gpupreproc.c', 'elements/gpuresize.c',
  'elements/gputensorview.c', 'elements/transform-frame.c', 'elements/transform.c',
  'engine/carry.c', 'engine/choice.c', 'engine/engine.c', 'engine/estimate.c', 'engine/meta.c',
  'engine/passthrough.c', 'engine/process.c', 'engine/regions.c', 'engine/source.c',
  'engine/stats.c',
  'settings/describe.c', 'settings/enums.c', 'settings/keys.c', 'settings/properties.c',
  'settings/settings.c',
  'log.c', 'plugin.c')
plugin_deps = [settings_dep, gst_dep, gst_base_dep, gst_video_dep]
subdir('memory')

analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24', required: false)
config.set('HAVE_ANALYTICS', analytics_dep.found())
plugin_deps += analytics_dep
summary('Analytics detections',
  analytics_dep.found() ? 'yes' : 'no: needs GStreamer 1.24 and libgstreamer-plugins-bad1.0-dev')

plugin = shared_library('gstgpupreproc', plugin_sources,
  dependencies: plugin_deps,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0')
plugin_build_dir = meson.current_build_dir()
