kernel_sources += files('compose.c', 'cpu.c', 'isa.c', 'padding.c', 'picture.c', 'resampler.c',
  'scalar.c', 'scratch.c', 'warp.c')

# Only this library may hold instructions that some CPUs of the family lack.
simd_args = {'x86_64': ['-mavx2', '-mf16c'], 'aarch64': []}
if host_machine.cpu_family() in simd_args and host_machine.endian() == 'little'
  config.set('HAVE_SIMD', 1)
  kernel_libs += static_library('gppsimd',
    'simd/compose.c', 'simd/orient.c', 'simd/table-columns.c', 'simd/table-rows.c',
    'simd/tones.c', 'simd/two-tap.c', 'simd/warp.c', 'simd/warp-cubic.c',
    'simd/warp-linear.c', 'simd/write.c',
    # Tracking variables through the unrolled loops takes a third of a sanitizer build's time.
    c_args: [simd_args[host_machine.cpu_family()],
      cc.get_supported_arguments('-fno-var-tracking')],
    # With no optimisation they take four times as long to compile.
    override_options: get_option('optimization') == '0' ? ['optimization=1'] : [],
    include_directories: root_include,
    dependencies: glib_dep,
    gnu_symbol_visibility: 'hidden')
endif
