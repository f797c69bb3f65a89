harness_dep = dependency('gstreamer-check-1.0', version: gst_version,
  required: get_option('benchmarks'))
if not harness_dep.found()
  subdir_done()
endif

bench_sources = files('bench.c', 'check.c', 'floor.c', 'host.c', 'input.c', 'job.c', 'main.c',
  'race.c', 'table.c', 'workload.c')
bench_sources += files('section-cpu.c')
bench_deps = [kernels_dep, gst_video_dep, harness_dep]
config.set_quoted('BENCH_COMPILER', cc.get_id() + ' ' + cc.version())

executable('gpupreproc-bench', bench_sources, dependencies: bench_deps)
