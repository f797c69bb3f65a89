subdir('check')
subdir('scripts')
subdir('benchmarks')
if fuzzers.allowed()
  subdir('fuzz')
endif
