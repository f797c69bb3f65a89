test('cuda-backend', executable('cuda-backend', 'backend.c', dependencies: reference_dep),
  suite: 'cuda')
cuda_cases = executable('cuda-backend-cases', 'cases.c',
  dependencies: kernel_cases_dep)
test('cuda-backend-cases', cuda_cases, args: ['--backend', 'cuda'], suite: 'cuda', timeout: 300)
test('cuda-backend-warps', cuda_cases, args: ['--backend', 'cuda', '--warps', '--cases', '400'],
  suite: 'cuda', timeout: 300)
test('cuda-backend-cases-in-parts', cuda_cases,
  args: ['--backend', 'cuda', '--part-bytes', '1024', '--cases', '300'], suite: 'cuda',
  timeout: 300)
