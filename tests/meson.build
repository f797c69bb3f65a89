if get_option('tests').allowed()
  subdir('check')
  subdir('library')
  subdir('scripts')
  subdir('inference')
  subdir('docs')
endif
subdir('benchmarks')
subdir('selftest')
if fuzzers.allowed()
  subdir('fuzz')
endif
