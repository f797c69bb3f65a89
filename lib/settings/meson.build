# Config files and numbers need no element, so tests and fuzzers link them directly.
settings_sources = files('model.c', 'numbers.c', 'recipes.c')
settings_deps = [kernels_dep]
subdir('config')

settings_lib = static_library('gppsettings', settings_sources, dependencies: settings_deps)
settings_dep = declare_dependency(dependencies: settings_deps, link_with: settings_lib)

engine_sources += files('describe.c', 'enums.c', 'keys.c', 'properties.c', 'settings.c')
engine_deps += settings_deps
