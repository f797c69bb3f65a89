plugin_sources += files(
  'model-info.c',
)
