gst_check_dep = dependency('gstreamer-check-1.0', version: gst_version, required: get_option('tests'))
gst_app_dep = dependency('gstreamer-app-1.0', version: gst_version, required: get_option('tests'))
if not (gst_check_dep.found() and gst_app_dep.found())
  subdir_done()
endif

# The C library comes first: conda-forge's libgstcheck 1.20 exports a clock_gettime() that gives 0.
element_rig_deps = [cc.find_library('c'), reference_dep, gst_check_dep, gst_app_dep, gst_video_dep]
element_rig_lib = static_library('elementrig',
  'backend.c', 'checks.c', 'frames.c', 'media-files.c', 'pipeline.c', 'rig.c', 'cameras.c',
  dependencies: element_rig_deps)
element_rig_dep = declare_dependency(dependencies: element_rig_deps, link_with: element_rig_lib)

element_subjects = [
  'execution', 'negotiation', 'linking', 'refusals', 'buffers', 'sources', 'recipes', 'random',
  'shapes', 'lenses',
  'resize', 'sizes', 'tensor-view', 'regions', 'batch', 'batch-timing', 'batch-live', 'broken', 'running', 'stress',
  'soak', 'time', 'steps', 'formats']
# What these test happens before any back end.
upstream_subjects = ['coded-color', 'orientation', 'clips']
if analytics_dep.found()
  element_subjects += 'detections'
endif

element_sources = ['main.c']
foreach subject : element_subjects + upstream_subjects
  element_sources += subject + '.c'
endforeach
upstream_subjects += 'hevc-and-webp'
test_elements = executable('test-elements', element_sources,
  dependencies: [element_rig_dep, kernel_cases_dep, analytics_dep])

element_env = {
  'GPP_TEST_PLUGIN': plugin.full_path(),
  'GST_PLUGIN_PATH_1_0': '',
  'GST_REGISTRY_1_0': meson.current_build_dir() / 'registry.bin',
}
foreach backend : ['cpu', 'cuda', 'vulkan']
  foreach subject : element_subjects + (backend == 'cpu' ? upstream_subjects : [])
    # The soak watches the memory of the whole GPU.
    test('elements-@0@-@1@'.format(subject, backend), test_elements, args: [backend, subject],
      env: element_env, depends: plugin, suite: backend, timeout: 300,
      is_parallel: subject != 'soak' or backend == 'cpu')
  endforeach
endforeach

# gst-check turns the tracer's warning at exit into a failure. The tracer itself leaks a little.
add_test_setup('leak_tracer',
  env: {'GST_TRACERS': 'leaks', 'GST_DEBUG': 'GST_TRACER:7', 'ASAN_OPTIONS': 'detect_leaks=0'})
