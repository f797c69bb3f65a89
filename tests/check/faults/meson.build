ffi_dep = dependency('libffi', required: get_option('tests'))
# The hooks pass every argument as a pointer, and link-time optimisation defeats --wrap.
if not ffi_dep.found() or cc.sizeof('void *') != 8 or get_option('b_lto')
  subdir_done()
endif

fault_sources = ['boards.c', 'budget.c', 'defects.c', 'driver.c', 'host.c', 'injector.c', 'main.c',
  'player.c', 'scenarios.c', 'sweep.c']
fault_targets = {'cpu': 'cpu'}
if have_vulkan
  fault_sources += ['driver-vulkan.c', 'vulkan-dma-buf.c']
  fault_targets += {'vulkan': 'vulkan'}
endif
if have_cuda
  fault_sources += ['cuda-stub.c', 'driver-cuda.c']
  fault_targets += {'cuda': 'cuda', 'cuda-stub': 'cpu'}
endif

fault_link_args = []
foreach function : ['access', 'free', 'g_file_get_contents', 'glob64', 'uname',
    'g_module_open', 'g_module_symbol', 'g_thread_join',
    'g_thread_try_new', 'g_try_malloc', 'g_try_malloc0', 'g_try_malloc0_n', 'g_try_malloc_n',
    'g_try_realloc', 'posix_memalign', 'pthread_create', 'pthread_join']
  fault_link_args += '-Wl,--wrap=' + function
endforeach

test_faults = executable('test-faults', fault_sources,
  objects: plugin_objects,
  c_args: '-DSANITIZED=@0@'.format(get_option('b_sanitize') == 'none' ? 0 : 1),
  link_args: fault_link_args,
  dependencies: [plugin_internals_dep, reference_dep, onnx_model_dep, ffi_dep,
    cc.find_library('dl', required: false)])

foreach target, suite : fault_targets
  test('faults-' + target, test_faults, suite: [suite, 'faults'], timeout: 600, priority: 1,
    env: {'FAULTS_TARGET': target, 'GST_REGISTRY_1_0': meson.current_build_dir() / 'registry.bin'})
endforeach
