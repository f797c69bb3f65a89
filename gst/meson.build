# Settings need no GStreamer, so tests and fuzzers link them directly.
settings_sources = files('settings/model.c', 'settings/numbers.c', 'settings/recipes.c')
settings_deps = [kernels_dep]
subdir('config')

settings_lib = static_library('gppsettings', settings_sources,
  dependencies: settings_deps,
  gnu_symbol_visibility: 'hidden')
settings_dep = declare_dependency(dependencies: settings_deps, link_with: settings_lib)
