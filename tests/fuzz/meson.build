# CC=clang meson setup build-fuzz -Dfuzzers=enabled -Db_sanitize=address,undefined -Db_lundef=false
# As tests they take a short seeded run; start one by hand for a long one.
plugin_objects_dep = declare_dependency(dependencies: plugin_internals_dep,
  link_with: static_library('gppplugin', objects: plugin_objects))
fuzz_targets = {
  'caps': [plugin_objects_dep],
  'config': [settings_dep],
  'decode': [decode_dep],
  'location': [plugin_objects_dep],
  'numbers': [settings_dep],
  'planner': [kernel_cases_dep],
  'schedule': [plugin_objects_dep],
  'shapes': [settings_dep, reference_dep],
}

foreach name, dependencies : fuzz_targets
  fuzzer = executable('fuzz-' + name, name + '.c',
    dependencies: dependencies,
    link_args: '-fsanitize=fuzzer')
  test('fuzz-' + name, fuzzer, args: ['-seed=1', '-max_total_time=5'], suite: 'fuzz',
    timeout: 120)
endforeach
