# The page has all elements.
if not pango_dep.found()
  subdir_done()
endif

reference_printer = executable('print-reference', 'print-reference.c',
  '../../lib/settings/keys.c', '../../lib/settings/enums.c', dependencies: engine_dep)
reference_script = find_program('reference.sh')
test('reference', reference_script, args: ['check', reference_printer], depends: plugin,
  env: script_env, suite: 'scripts', timeout: 120)
run_target('update-reference', command: [reference_script, 'update', reference_printer],
  depends: plugin, env: script_env)
