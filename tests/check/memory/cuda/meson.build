if not (is_variable('element_rig_dep') and
    cc.check_header('cudaEGL.h', args: cuda_include_args + '-DEGL_NO_X11'))
  message('The tests of CUDA memory and NVMM need gstreamer-check and the EGL headers')
  subdir_done()
endif

# The doubles in this program stand in for functions of GModule, so it exports them.
test_cuda_routes = executable('test-cuda-routes',
  'capture.c', 'common.c', 'decoder.c', 'descriptors.c', 'dmabufs.c', 'frames.c', 'main.c', 'surfaces.c',
  'tensors.c', 'doubles/dmabuf.c', 'doubles/driver.c', 'doubles/egl.c', 'doubles/image.c',
  gstcuda_loader_sources,
  dependencies: [element_rig_dep, dependency('gstreamer-allocators-1.0'),
    cc.find_library('dl', required: false)],
  export_dynamic: true)

cuda_routes_env = element_env + {'GPP_TEST_CLIP': meson.current_source_dir() / 'clip.h264'}
foreach subject : ['tensors', 'capture', 'frames', 'decoder', 'dmabufs']
  test('cuda-' + subject, test_cuda_routes, args: subject, env: cuda_routes_env, depends: plugin,
    suite: 'cuda', timeout: 120)
endforeach

foreach layout, arguments : {'jetpack6': [], 'jetpack7': ['-DLONG_LAYOUT']}
  double = shared_module('nvbufsurface.so.' + layout, 'doubles/nvbufsurface.c',
    c_args: arguments,
    link_args: '-Wl,-soname,libnvbufsurface.so.1.0.0',
    dependencies: [gst_dep, kernels_dep.partial_dependency(compile_args: true, includes: true)])
  foreach subject, suite : {'descriptors': 'cpu', 'surfaces': 'cuda'}
    test('nvmm-@0@-@1@'.format(subject, layout), test_cuda_routes, args: [subject, double],
      env: cuda_routes_env, depends: plugin, suite: suite, timeout: 120)
  endforeach
endforeach
