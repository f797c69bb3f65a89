if not is_variable('element_rig_deps')
  subdir_done()
endif

test_gpuinfer = executable('test-gpuinfer',
  'main.c', 'models.c', 'refusals.c', 'stage.c', 'streaming.c',
  dependencies: [element_rig_deps, onnx_model_dep])
gpuinfer_env = {
  'GST_PLUGIN_PATH_1_0': plugin_build_dir,
  'GST_PLUGIN_SYSTEM_PATH_1_0': '',
  'GST_REGISTRY_1_0': meson.current_build_dir() / 'registry.bin',
}
foreach provider, suite : {'cpu': 'cpu', 'cuda': 'cuda', 'tensorrt': 'cuda'}
  test('gpuinfer-' + provider, test_gpuinfer, args: provider, env: gpuinfer_env, depends: plugin,
    suite: suite, timeout: 300)
endforeach

# conda-forge's ONNX Runtime has no pkg-config file.
if onnxruntime_prefix == ''
  onnxruntime_headers = dependency('libonnxruntime', version: '>= 1.16', required: false,
    include_type: 'system').partial_dependency(compile_args: true)
else
  onnxruntime_headers = declare_dependency(compile_args: [
    '-isystem' + onnxruntime_prefix / 'include',
    '-isystem' + onnxruntime_prefix / 'include/onnxruntime',
    '-isystem' + onnxruntime_prefix / 'include/onnxruntime/core/session',
  ])
endif
if onnxruntime_headers.found()
  test('onnxruntime-abi', executable('test-ort-abi', 'ort-abi.c', include_directories: root_include,
    dependencies: [glib_dep, onnxruntime_headers]), suite: 'inference')
endif
