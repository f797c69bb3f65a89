# Meson itself needs a Python, so there is one. It need not have gi.
any_python = find_program('python3', native: true)
test('links', any_python, args: ['-B', files('links.py')], suite: 'docs')
if not meson.is_cross_build()
  test('c-fragments', any_python, suite: 'docs', timeout: 120,
    args: ['-B', files('c-fragments.py'), meson.get_compiler('c').cmd_array(),
      '-I' + library_build_dir / 'include'])
endif

# The pages use all elements.
if not pango_dep.found()
  subdir_done()
endif

reference_printer = executable('print-reference', 'print-reference.c',
  '../../lib/settings/keys.c', '../../lib/settings/enums.c', dependencies: engine_dep)
reference_script = find_program('reference.sh')
test('reference', reference_script, args: ['check', reference_printer], depends: plugin,
  env: script_env, suite: 'docs', timeout: 120)
run_target('update-reference', command: [reference_script, 'update', reference_printer],
  depends: plugin, env: script_env)

# gst-launch-1.0 and Python cannot load a sanitized or foreign plugin.
if get_option('b_sanitize') != 'none' or meson.is_cross_build()
  subdir_done()
endif
snippets = ['-B', files('snippets.py')]
model_writers = [executable('docs-models', 'models.c', dependencies: onnx_model_dep), tiny_model,
  face_model]
snippet_test = {'env': inference_env, 'protocol': 'tap', 'suite': 'docs', 'timeout': 300}
test('pipelines-in-docs', any_python, args: [snippets, 'shell', model_writers], depends: plugin,
  kwargs: snippet_test)
if have_introspection and python.found()
  test('python-in-docs', python, args: [snippets, 'python', model_writers],
    depends: [plugin, typelib], kwargs: snippet_test)
endif
