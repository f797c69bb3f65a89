script_env = environment({
  'GST_PLUGIN_PATH': plugin_build_dir,
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
})
test('pipelines', find_program('pipelines.sh'), args: demo, depends: plugin, env: script_env,
  suite: 'scripts', timeout: 120)
test('packages', find_program('packages.sh'), suite: 'scripts')
