configure_file(input: library_header, output: '@PLAINNAME@', copy: true)
