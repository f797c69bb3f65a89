harness_dep = dependency('gstreamer-check-1.0', version: gst_version,
  required: get_option('benchmarks'))
if not harness_dep.found()
  subdir_done()
endif

bench_sources = files('bench.c', 'check.c', 'elements.c', 'feed.c', 'floor.c', 'host.c', 'input.c',
  'job.c', 'main.c', 'pipeline.c', 'race.c', 'rig.c', 'sweep.c', 'table.c', 'workload.c',
  '../check/picture.c')
bench_sources += files('section-cpu.c', 'section-formats.c', 'section-fusion.c',
  'section-overhead.c', 'section-pipelines.c', 'section-regions.c', 'section-sizes.c',
  'section-threads.c', 'section-tones.c', 'section-decode.c', 'section-inference.c',
  '../check/onnx-model.c')
bench_deps = [kernels_dep, gst_video_dep, harness_dep]
config.set_quoted('BENCH_COMPILER', cc.get_id() + ' ' + cc.version())

if have_vulkan
  bench_sources += files('section-vulkan.c', 'vulkan-rig.c')
endif

if get_option('tests').allowed() and rtsp_server_dep.found()
  bench_deps += declare_dependency(dependencies: camera_dep,
    compile_args: '-DBENCH_CAMERA_SERVER="@0@"'.format(camera_programs.full_path()))
  bench_sources += files('section-cameras.c')
endif

# Peers are optional.
opencv_dep = dependency('opencv4', required: false, include_type: 'system')
if opencv_dep.found() and add_languages('cpp', required: false, native: false)
  config.set('HAVE_OPENCV', 1)
  bench_sources += files('peer-opencv.cpp')
  bench_deps += opencv_dep
endif
yuv_dep = cc.find_library('yuv', has_headers: 'libyuv.h', required: false)
if yuv_dep.found()
  config.set('HAVE_LIBYUV', 1)
  bench_sources += files('peer-libyuv.c')
  bench_deps += yuv_dep
endif
zimg_dep = dependency('zimg', required: false)
if zimg_dep.found()
  config.set('HAVE_ZIMG', 1)
  bench_sources += files('peer-zimg.c')
  bench_deps += zimg_dep
endif

if have_cuda
  bench_sources += files('cuda-rig.c', 'section-cuda.c', 'section-cuda-host.c',
    'section-deepstream.c')
  # NPP is used when the compiler finds it; LIBRARY_PATH and C_INCLUDE_PATH can help.
  npp_deps = []
  have_npp = cc.has_header('nppi.h', args: cuda_include_args)
  foreach name : ['nppial', 'nppicc', 'nppidei', 'nppig']
    npp_deps += cc.find_library(name, required: false)
    have_npp = have_npp and npp_deps[-1].found()
  endforeach
  if have_npp
    config.set('HAVE_NPP', 1)
    bench_sources += files('peer-npp.c')
    bench_deps += npp_deps
  endif
  # So is CV-CUDA.
  cvcuda_deps = [cc.find_library('cvcuda', required: false),
    cc.find_library('nvcv_types', required: false)]
  if (cvcuda_deps[0].found() and cvcuda_deps[1].found()
      and cc.has_header('cvcuda/OpResizeCropConvertReformat.h', args: cuda_include_args))
    config.set('HAVE_CVCUDA', 1)
    bench_sources += files('peer-cvcuda.c')
    bench_deps += cvcuda_deps
  endif
endif

bench = executable('gpupreproc-bench', bench_sources, dependencies: bench_deps)

# Times nothing that matters: the program fails when a contender's output is wrong.
test('benchmark-outputs', bench,
  args: ['--rounds=1', '--workloads=W2,W10,W2 at 256*,NV12 90r', '--contenders=ours,floor,cpu',
    'cpu', 'formats', 'sizes', 'fusion', 'batches', 'inference'],
  depends: plugin,
  suite: 'benchmarks',
  timeout: 120)
