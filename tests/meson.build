subdir('check')
subdir('benchmarks')
if fuzzers.allowed()
  subdir('fuzz')
endif
