settings_sources += files(
  'config.c',
  'deepstream.c',
  'file.c',
  'huggingface-classes.c',
  'huggingface-geometry.c',
  'huggingface.c',
  'modelinfo.c',
  'nvdspreprocess.c',
  'nvinfer.c',
  'section.c',
  'syntax-ini.c',
  'syntax-json.c',
  'syntax-yaml.c',
  'timm.c',
  'values.c',
)
settings_deps += [dependency('json-glib-1.0', version: '>= 1.6'), dependency('yaml-0.1')]
