# Presets and the readers of text need no element, so tests and fuzzers link them directly.
settings_sources = files(
  'calibration.c',
  'config/config.c',
  'config/deepstream.c',
  'config/huggingface-classes.c',
  'config/huggingface-geometry.c',
  'config/huggingface.c',
  'config/model-input.c',
  'config/modelinfo.c',
  'config/timm.c',
  'outlines.c',
  'recipes.c',
  'text/file.c',
  'text/numbers.c',
  'text/parsers.c',
  'text/section.c',
  'text/tree.c',
)
settings_deps = [
  kernels_dep,
  dependency('gstreamer-tag-1.0', version: gst_version),
  dependency('json-glib-1.0', version: '>= 1.6'),
  dependency('yaml-0.1'),
]

settings_lib = static_library('gppsettings', settings_sources, dependencies: settings_deps)
settings_dep = declare_dependency(dependencies: settings_deps, link_with: settings_lib)

engine_sources += files('describe.c', 'enums.c', 'keys.c', 'properties.c', 'settings.c')
engine_deps += settings_deps
