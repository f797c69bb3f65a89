# nvcc links for the machine that it runs on.
if have_cuda and not meson.is_cross_build() and get_option('tests').allowed()
  fused_kernel = custom_target('fused-kernel',
    input: 'fused-kernel.cu',
    output: 'fused-kernel',
    depend_files: public_headers,
    command: [nvcc, '-arch=compute_75', '-I' + library_build_dir / 'include', '-o', '@OUTPUT@',
      '@INPUT@'],
    build_by_default: true)
  # Older meson takes no custom target as a test's program.
  test('fused-kernel', find_program('env'), args: fused_kernel.full_path(), depends: fused_kernel,
    suite: 'cuda')
endif
