foreach header : public_headers
  configure_file(input: header, output: '@PLAINNAME@', copy: true)
endforeach
