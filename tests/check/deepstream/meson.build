if not (have_cpp and is_variable('element_rig_dep'))
  subdir_done()
endif

# The module is built once more, against stand-ins, so that it is tested where there is no SDK.
stand_in_sdk_dep = declare_dependency(include_directories: 'sdk',
  compile_args: '-DHAVE_DEEPSTREAM_ASPECT_FLAG',
  link_with: shared_library('nvds-stand-in', 'sdk/meta.c', dependencies: gst_dep))
stand_in_plugin = shared_module('gstgpudspreproc', deepstream_sources,
  dependencies: [deepstream_deps, stand_in_sdk_dep],
  override_options: deepstream_options)

deepstream_builds = {'stand-ins': [stand_in_plugin, stand_in_sdk_dep]}
if have_deepstream
  deepstream_builds += {'sdk': [deepstream_plugin, deepstream_sdk_dep]}
endif
foreach name, build : deepstream_builds
  test('deepstream-' + name,
    executable('test-deepstream-' + name, 'batches.c', 'colors.c', 'gpudspreproc.c', 'nvinfer.cpp',
      dependencies: [element_rig_dep, build[1]],
      override_options: deepstream_options),
    args: build[0], env: element_env, depends: plugin, suite: 'cpu', timeout: 120)
endforeach
