# These need only GLib, so that they also run under an emulator.
kernel_cases_lib = static_library('kernelcases',
  'case-describe.c', 'case-draw.c', 'case-fixed.c', 'case-steps.c', 'case-warps.c',
  'runner.c', 'source.c', 'trial.c',
  dependencies: reference_dep)
kernel_cases_dep = declare_dependency(dependencies: reference_dep, link_with: kernel_cases_lib)

test_kernels = executable('test-kernels', 'test-kernels.c', dependencies: kernel_cases_dep)
foreach backend : ['cpu', 'cuda', 'vulkan']
  test('kernels-' + backend, test_kernels, args: ['--backend', backend],
    suite: [backend, 'kernels'], timeout: 300)
  # Last, when the shaders are in the driver's cache.
  test('kernels-in-parts-' + backend, test_kernels,
    args: ['--backend', backend, '--part-bytes', '1024', '--cases', '300'],
    suite: [backend, 'kernels'], timeout: 300, priority: -1)
endforeach
foreach backend : ['cpu', 'cuda']
  test('warps-' + backend, test_kernels, args: ['--backend', backend, '--warps', '--cases', '400'],
    suite: [backend, 'kernels'], timeout: 300)
endforeach

# Software compiles a new shader for most cases, in a second each.
test('warps-vulkan', test_kernels, args: ['--backend', 'vulkan', '--warps', '--cases', '12'],
  suite: ['vulkan', 'kernels'], timeout: 300)

# Blur, YUV, gradients, patches and subsampled video: whole, in parts, and of warps.
step_cases = {'cpu': ['300', '100', '60'], 'cuda': ['300', '100', '60'], 'vulkan': ['12', '6', '4']}
foreach backend, counts : step_cases
  args = ['--backend', backend, '--steps', '--cases']
  test('steps-' + backend, test_kernels, args: [args, counts[0]],
    suite: [backend, 'kernels'], timeout: 300)
  test('steps-in-parts-' + backend, test_kernels, args: [args, counts[1], '--part-bytes', '1024'],
    suite: [backend, 'kernels'], timeout: 300, priority: -1)
  test('steps-of-warps-' + backend, test_kernels, args: [args, counts[2], '--warps'],
    suite: [backend, 'kernels'], timeout: 300)
endforeach

# Run one by hand without --seed to get new random numbers.
foreach name : ['tables', 'parts', 'values', 'known-results', 'workers', 'release-queue']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: kernel_cases_dep),
    args: ['--seed', 'R02S00000001000000020000000300000004'], suite: ['cpu', 'kernels'],
    timeout: 120)
endforeach

if have_cuda
  subdir('cuda')
endif
if have_vulkan
  subdir('vulkan')
endif
