config_cases_lib = static_library('config-cases', 'config-cases.c', 'model-text.c',
  dependencies: settings_dep)
foreach name : ['calibration', 'numbers', 'recipes', 'config-files', 'config-groups', 'config-json']
  test(name, executable(name, name + '.c', dependencies: settings_dep, link_with: config_cases_lib),
    args: '--tap', protocol: 'tap', suite: 'settings')
endforeach
test('settings', executable('settings', 'settings.c', dependencies: engine_dep),
  args: '--tap', protocol: 'tap', suite: 'settings')
