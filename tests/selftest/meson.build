selftest_sources = files('main.c', 'trial.c')
selftest_deps = [gst_dep]

foreach root : ['/opt/nvidia/vpi4', '/opt/nvidia/vpi3']
  vpi_lib = cc.find_library('nvvpi', dirs: [root / 'lib/aarch64-linux-gnu', root / 'lib64'],
    required: false)
  vpi_args = ['-isystem', root / 'include', '-DHAVE_VPI']
  # A VPI with another interface costs the comparison, and not the build.
  if vpi_lib.found() and cc.compiles(files('vpi.c'), name: 'VPI in ' + root,
      args: vpi_args + ['-I' + meson.project_source_root()], dependencies: glib_dep)
    selftest_sources += files('vpi.c')
    selftest_deps += declare_dependency(compile_args: vpi_args, dependencies: vpi_lib)
    break
  endif
endforeach

configure_file(input: '../check/memory/cuda/clip.h264', output: 'clip.h264', copy: true)
executable('gpupreproc-selftest', selftest_sources,
  dependencies: selftest_deps,
  include_directories: root_include)
