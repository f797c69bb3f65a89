subdir('fused-kernel')

# conda-forge's ONNX Runtime has no pkg-config file.
onnxruntime_prefix = get_option('onnxruntime-prefix')
if onnxruntime_prefix == ''
  onnxruntime_dep = dependency('libonnxruntime', version: '>= 1.16', required: false)
else
  onnxruntime_dep = declare_dependency(
    dependencies: cc.find_library('onnxruntime', dirs: onnxruntime_prefix / 'lib'),
    compile_args: [
      '-isystem' + onnxruntime_prefix / 'include',
      '-isystem' + onnxruntime_prefix / 'include/onnxruntime',
      '-isystem' + onnxruntime_prefix / 'include/onnxruntime/core/session',
    ])
endif
summary('Camera example', onnxruntime_dep.found() ? 'yes' : 'no: needs ONNX Runtime')

if onnxruntime_dep.found()
  classify = executable('classify', 'classify.c',
    dependencies: [library_dep, gst_app_dep, onnxruntime_dep, math_dep],
    build_rpath: onnxruntime_prefix == '' ? '' : onnxruntime_prefix / 'lib')
endif
