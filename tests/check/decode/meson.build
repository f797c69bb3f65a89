decode_dep = declare_dependency(dependencies: settings_dep,
  link_with: static_library('gppdecode', decode_sources, dependencies: settings_dep))
foreach name : ['decoders', 'labels']
  test(name, executable(name, name + '.c', dependencies: decode_dep), args: '--tap',
    protocol: 'tap', suite: 'cpu')
endforeach
