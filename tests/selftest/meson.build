selftest_sources = files('comparison.c', 'main.c', 'routes.c')
selftest_deps = [gst_dep, gmodule_dep]
selftest_plugins = [plugin]
config.set('HAVE_DEEPSTREAM', have_deepstream)
if have_deepstream
  selftest_sources += files('deepstream.cpp')
  selftest_deps += deepstream_sdk_dep
  selftest_plugins += deepstream_plugin
endif

configure_file(input: 'clip.h264', output: 'clip.h264', copy: true)
selftest = executable('gpupreproc-selftest', selftest_sources,
  dependencies: selftest_deps,
  include_directories: root_include)

if get_option('tests').allowed()
  test('selftest', find_program('report.sh'), args: selftest, depends: plugin,
    env: {'GST_REGISTRY': meson.current_build_dir() / 'registry.bin'},
    suite: 'scripts', timeout: 300)
endif
alias_target('selftest', selftest, selftest_plugins)
