library_env = environment({
  'GST_PLUGIN_PATH': plugin_build_dir,
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
})
test('library',
  executable('test-library', 'library.c', dependencies: [library_dep, gst_app_dep, math_dep]),
  args: '--tap', protocol: 'tap', depends: plugin, env: library_env, suite: 'library', timeout: 120)
test('processor', executable('test-processor', 'processor.c', dependencies: [library_dep, math_dep]),
  args: '--tap', protocol: 'tap', env: library_env, suite: 'library', timeout: 120)
test('exports', find_program('exports.sh'), args: [library_header, gpupreproc_lib, plugin],
  suite: 'library')

if have_introspection and python.found()
  library_env.prepend('GI_TYPELIB_PATH', library_build_dir)
  library_env.prepend('LD_LIBRARY_PATH', library_build_dir)
  library_env.prepend('PYTHONPATH', meson.project_source_root() / 'lib' / 'python')
  test('bindings', python, args: ['-B', files('bindings.py')], depends: [plugin, typelib],
    env: library_env, suite: 'library', timeout: 120)
endif
