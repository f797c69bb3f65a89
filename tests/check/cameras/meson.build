test('batch-schedule',
  executable('test-schedule', 'schedule.c', '../../../gst/elements/batch-schedule.c',
    include_directories: root_include, dependencies: gst_dep),
  args: ['--tap', '--seed=R02S00000001000000020000000300000004'], protocol: 'tap', suite: 'cpu')

test('model-latency',
  executable('test-model-latency', 'model-latency.c', '../../../gst/inference/latency.c',
    include_directories: root_include, dependencies: gst_dep),
  args: '--tap', protocol: 'tap', suite: 'cpu')

gio_dep = dependency('gio-2.0')
camera_lib = static_library('camera', 'camera.c', 'watched.c', include_directories: root_include,
  dependencies: [gio_dep, gst_dep])
camera_dep = declare_dependency(dependencies: [gio_dep, gst_dep], link_with: camera_lib)

# Without the server, GPP_TEST_CAMERA may name one that was built against another GStreamer.
camera_env = {}
camera_programs = []
rtsp_server_dep = dependency('gstreamer-rtsp-server-1.0', version: gst_version, required: false)
if rtsp_server_dep.found()
  camera_programs = executable('camera-server', 'camera-server.c', dependencies: rtsp_server_dep)
  camera_env = {'GPP_TEST_CAMERA': camera_programs.full_path()}
endif

if not gst_app_dep.found()
  subdir_done()
endif
foreach name : ['files', 'network']
  test('gpusrc-' + name,
    executable('test-' + name, name + '.c', include_directories: root_include,
      dependencies: [camera_dep, gst_app_dep, gst_video_dep]),
    args: '--tap', protocol: 'tap', env: element_env + camera_env,
    depends: [plugin, camera_programs], suite: 'cameras', timeout: 600)
endforeach
