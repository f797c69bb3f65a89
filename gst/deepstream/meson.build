# A plugin of its own, so that the main one needs neither C++ nor DeepStream's libraries. DeepStream
# moves its structs between releases, so this one is built against the installed headers.
deepstream_option = get_option('deepstream')
deepstream_root = get_option('deepstream-root')
deepstream_sources = files('batch.c', 'gpudspreproc.c', 'muxer.c', 'tensor-meta.cpp',
  '../elements/client.c') + upstream_sources
deepstream_deps = [gst_base_dep, engine_dep, upstream_deps]
deepstream_options = ['cpp_std=c++17']

fs = import('fs')
deepstream_lack = ''
have_cpp = false
if deepstream_option.disabled()
  deepstream_lack = 'disabled'
elif not have_cuda
  deepstream_lack = 'needs the CUDA back end'
else
  have_cpp = add_languages('cpp', required: false, native: false)
  deepstream_lack = have_cpp ? '' : 'needs a C++ compiler'
endif

# The first is in DeepStream's source repository, and the others in its installed SDK.
deepstream_includes = []
foreach folder : ['includes', 'sources/includes', 'sources/gst-plugins/gst-nvdspreprocess/include']
  if fs.is_dir(deepstream_root / folder)
    deepstream_includes += ['-isystem', deepstream_root / folder]
  endif
endforeach

if deepstream_lack == ''
  cpp = meson.get_compiler('cpp')
  deepstream_libraries = []
  foreach name : ['nvds_meta', 'nvdsgst_meta']
    library = cc.find_library(name, dirs: deepstream_root / 'lib', required: false)
    deepstream_libraries += library
    if not library.found()
      deepstream_lack = 'no lib@0@.so in @1@; see deepstream-root'.format(name, deepstream_root / 'lib')
    endif
  endforeach
  if not cpp.has_header('nvdspreprocess_meta.h', args: deepstream_includes)
    deepstream_lack = 'no DeepStream SDK in @0@; see deepstream-root'.format(deepstream_root)
  endif
endif

have_deepstream = deepstream_option.require(deepstream_lack == '',
  error_message: deepstream_lack).allowed()
summary('DeepStream element', have_deepstream ? 'yes: ' + deepstream_root : 'no: ' + deepstream_lack)
if not have_deepstream
  subdir_done()
endif

deepstream_args = deepstream_includes
if cpp.has_member('NvDsPreProcessTensorMeta', 'maintain_aspect_ratio', args: deepstream_includes,
    dependencies: gst_dep, prefix: '#include <gstnvdsmeta.h>\n#include <nvdspreprocess_meta.h>')
  deepstream_args += '-DHAVE_DEEPSTREAM_ASPECT_FLAG'
endif
deepstream_sdk_dep = declare_dependency(compile_args: deepstream_args,
  dependencies: [deepstream_libraries, gst_base_dep, gst_video_dep])

deepstream_plugin = shared_library('gstgpudspreproc', deepstream_sources,
  dependencies: [deepstream_deps, deepstream_sdk_dep],
  override_options: deepstream_options,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..:' + deepstream_root / 'lib')
