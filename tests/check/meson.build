reference_lib = static_library('reference', 'picture.c', 'reference.c', 'reference-channels.c',
  'reference-color.c', 'reference-compare.c',
  'reference-warp.c',
  dependencies: kernels_dep)
reference_dep = declare_dependency(dependencies: kernels_dep, link_with: reference_lib)

onnx_model_dep = declare_dependency(dependencies: glib_dep, include_directories: root_include,
  link_with: static_library('onnx-model', 'onnx-model.c', dependencies: glib_dep,
    include_directories: root_include))

subdir('kernels')
subdir('elements')
subdir('inference')
subdir('decode')
subdir('postproc')
subdir('cameras')
subdir('memory')
subdir('deepstream')
subdir('settings')
subdir('faults')
