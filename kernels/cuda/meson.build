nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
have_cuda = false
cuda_summary = 'no: install the CUDA toolkit, 12.2 or later, and put nvcc on the PATH'
if get_option('cuda').disabled()
  cuda_summary = 'no: configure with -Dcuda=enabled'
endif

if nvcc.found()
  # A dry run tells where this nvcc keeps its headers and tools, wherever it is linked from.
  nvcc_setup = run_command(nvcc, '--dryrun', '--fatbin', files('kernels.cu'), check: false).stderr()
  cuda_include_args = []
  cuda_tool_dirs = []
  foreach line : nvcc_setup.split('\n')
    if line.startswith('#$ INCLUDES="-I')
      cuda_include_args = ['-isystem', line.split('"')[1].substring(2)]
    elif line.startswith('#$ _HERE_=')
      cuda_tool_dirs = [line.split('=')[1]]
    endif
  endforeach

  bin2c = find_program('bin2c', dirs: cuda_tool_dirs, required: get_option('cuda'))
  have_cuda = bin2c.found() and cc.compiles('''
      #include <cuda.h>
      _Static_assert(CUDA_VERSION >= 12000 && sizeof(void *) == 8, "");''',
    args: cuda_include_args, name: 'cuda.h of CUDA 12 or later')
  if not have_cuda and get_option('cuda').enabled()
    error('The CUDA back end needs a 64-bit target, and the cuda.h of CUDA 12 or later')
  endif
endif

if have_cuda
  # Code runs on later GPUs of the same major version, but Jetsons (87, 101, 110) need their own.
  cuda_archs = get_option('cuda-archs')
  if cuda_archs.length() == 0
    known_archs = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
    foreach arch : ['75', '80', '87', '90', '100', '101', '110', '120']
      if 'sm_' + arch in known_archs
        cuda_archs += arch
      endif
    endforeach
  endif

  nvcc_args = ['-std=c++17', '-O3', '-fmad=false', '--threads=2', '-Xptxas=--warn-on-spills',
    '-Xfatbin=-compress-all', '-I' + meson.project_source_root(),
    '-gencode=arch=compute_@0@,code=compute_@0@'.format(cuda_archs[-1])]
  foreach arch : cuda_archs
    nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
  endforeach

  fatbin = custom_target('kernels.fatbin',
    input: 'kernels.cu',
    output: 'kernels.fatbin',
    depfile: 'kernels.fatbin.d',
    command: [nvcc, '--fatbin', nvcc_args, '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@'])
  kernel_sources += custom_target('fatbin.h',
    input: fatbin,
    output: 'fatbin.h',
    capture: true,
    command: [bin2c, '--static', '--const', '--type', 'longlong', '--name', 'gpp_cuda_fatbin',
      '@INPUT@'])

  kernel_sources += files('backend.c', 'choose.c', 'describe.c', 'device.c', 'driver.c', 'launcher.c',
    'layout.c', 'memory.c', 'regions.c', 'staging.c', 'tables.c', 'textures.c',
    'tiling.c', 'transfer.c')
  kernel_deps += declare_dependency(compile_args: cuda_include_args)
  config.set('HAVE_CUDA', 1)
  cuda_summary = 'yes, for SM ' + ', '.join(cuda_archs)
endif

summary('CUDA', cuda_summary, section: 'Back ends')
