if not is_variable('element_rig_dep')
  subdir_done()
endif

postproc_subjects = ['frames', 'flow', 'cameras', 'results', 'models', 'overlay']
postproc_sources = ['main.c', 'stage.c']
foreach subject : postproc_subjects
  postproc_sources += subject + '.c'
endforeach
test_postproc = executable('test-postproc', postproc_sources,
  dependencies: [element_rig_dep, onnx_model_dep, library_dep, analytics_dep])

foreach subject : postproc_subjects
  # Fontconfig and Pango keep caches for good, which LeakSanitizer would report.
  test('postproc-' + subject, test_postproc, args: subject, env: element_env, depends: plugin,
    suite: subject == 'overlay' ? 'overlay' : 'cpu', timeout: 300)
endforeach
