# The caller's GST_PLUGIN_PATH stays, as inference elements seldom come from the distribution.
inference_env = environment({'GST_REGISTRY': meson.current_build_dir() / 'registry.bin'})
inference_env.prepend('GST_PLUGIN_PATH', plugin_build_dir)
inference_env.prepend('GI_TYPELIB_PATH', library_build_dir)
inference_env.prepend('LD_LIBRARY_PATH', library_build_dir)
inference_env.prepend('PYTHONPATH', meson.project_source_root() / 'lib' / 'python')
tiny_model = executable('tiny-model', 'tiny-model.c', dependencies: onnx_model_dep)
inference_env.set('TINY_MODEL', tiny_model.full_path())
inference_test = {'env': inference_env, 'suite': 'inference', 'timeout': 120}

test('answers', executable('test-answers', 'answers.c', dependencies: [library_dep, gst_app_dep]),
  args: '--tap', protocol: 'tap', depends: [plugin, tiny_model],
  kwargs: inference_test)
test('missing-elements', find_program('missing-elements.sh'), args: plugin_build_dir,
  depends: [plugin, tiny_model], kwargs: inference_test)
foreach name, element : {'nnstreamer': 'tensor_filter', 'onnxinference': 'onnxinference'}
  test(name, find_program('pipelines.sh'), args: [name, element], depends: [plugin, tiny_model],
    kwargs: inference_test)
endforeach

memories = have_cuda ? ['host', 'cuda'] : ['host']
foreach memory : memories
  test('classify-' + memory, find_program('classify.sh'),
    args: [memory, classify], depends: [plugin, tiny_model],
    kwargs: inference_test)
endforeach

face_model = executable('face-model', 'face-model.c', dependencies: onnx_model_dep)
test('shapes', find_program('shapes.sh'), args: face_model,
  depends: [plugin, tiny_model], kwargs: inference_test)
test('demo-answer', find_program('demo.sh'), args: demo, depends: [plugin, tiny_model],
  kwargs: inference_test)

test('cameras', find_program('cameras.sh'), depends: [plugin, tiny_model], kwargs: inference_test)
if have_introspection and python.found()
  test('detect', python, args: ['-B', files('detect.py')], depends: [plugin, typelib],
    kwargs: inference_test)
endif

# The first Python on the PATH, where a virtual environment puts PyTorch. It cannot load a
# sanitized library.
if get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  foreach memory : memories
    test('pytorch-' + memory, find_program('env'),
      args: ['python3', '-B', files('pytorch.py'), memory],
      depends: [plugin, gpupreproc_lib], kwargs: inference_test)
  endforeach
endif
