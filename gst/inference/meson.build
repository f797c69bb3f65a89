plugin_sources += files(
  'inputs.c',
  'latency.c',
  'model-info.c',
  'outputs.c',
  'provider.c',
  'runtime.c',
  'session.c',
)

onnxruntime_prefix = get_option('onnxruntime-prefix')
if onnxruntime_prefix != ''
  config.set_quoted('ONNXRUNTIME_FOLDER', onnxruntime_prefix / 'lib')
endif
