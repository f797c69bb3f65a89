plugin_sources = files('plugin.c')
plugin_deps = [gst_base_dep]
subdir('decode')
subdir('inference')
subdir('elements')

plugin = shared_library('gstgpupreproc', plugin_sources,
  dependencies: [plugin_deps, engine_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  # The library is one folder up, under any prefix.
  install_rpath: '$ORIGIN/..')
plugin_build_dir = meson.current_build_dir()

# The plugin and the library as one, for tests that reach inside them.
plugin_internals_dep = declare_dependency(dependencies: [plugin_deps, engine_deps],
  link_with: settings_lib)
plugin_objects = [plugin.extract_all_objects(recursive: false),
  gpupreproc_lib.extract_all_objects(recursive: false)]

subdir('deepstream')
