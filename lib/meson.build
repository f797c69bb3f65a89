api_version = '1.0'
include_subdir = 'gstreamer-1.0' / 'gst' / 'gpupreproc'

if not cc.has_header('dlpack/dlpack.h')
  error('dlpack/dlpack.h is missing: install libdlpack-dev')
endif

engine_sources = files('log.c', 'meta-structure.c', 'meta.c')
engine_deps = [gst_dep, gst_video_dep]
subdir('settings')
subdir('memory')
subdir('engine')

symbol_map = configure_file(input: 'symbols.map.in', output: 'symbols.map',
  configuration: {'VERSION': meson.project_version()})
library_header = files('gpupreproc.h')
library_sources = files('output.c', 'processor.c', 'region-list.c', 'slot.c', 'tensor.c')
gpupreproc_lib = shared_library('gstgpupreproc-' + api_version, library_sources, engine_sources,
  dependencies: engine_deps,
  link_whole: [settings_lib, kernels_lib],
  link_args: ['-Wl,--version-script=' + meson.current_build_dir() / 'symbols.map',
    '-Wl,-Bsymbolic-functions'],
  link_depends: symbol_map,
  version: '0.' + meson.project_version().split('.')[1] + '.0',
  install: true)

# For the elements, which use the library's private functions too.
engine_dep = declare_dependency(link_with: gpupreproc_lib,
  include_directories: root_include,
  dependencies: [gst_dep, gst_video_dep, gmodule_dep, math_dep, analytics_dep,
    kernels_dep.partial_dependency(compile_args: true, includes: true)])
public_headers = library_header + files('../kernels/pixel.h')
install_headers(public_headers, subdir: include_subdir)
library_build_dir = meson.current_build_dir()

# The headers as they are installed, for programs in this tree and for superprojects.
subdir('include/gst/gpupreproc')
library_dep = declare_dependency(link_with: gpupreproc_lib, dependencies: gst_dep,
  include_directories: include_directories('include'))
meson.override_dependency('gstreamer-gpupreproc-' + api_version, library_dep)

import('pkgconfig').generate(gpupreproc_lib,
  name: 'gstreamer-gpupreproc-' + api_version,
  filebase: 'gstreamer-gpupreproc-' + api_version,
  description: 'Tensors and geometry from the gpupreproc elements',
  subdirs: 'gstreamer-1.0',
  requires: 'gstreamer-1.0')

# The scanner runs a program against the library, which cross and sanitizer builds cannot do.
introspection = get_option('introspection').disable_auto_if(
  meson.is_cross_build() or get_option('b_sanitize') != 'none' or fuzzers.allowed())
have_introspection = (find_program('g-ir-scanner', required: introspection).found() and
  dependency('gobject-introspection-1.0', required: introspection).found())
summary('Python bindings',
  have_introspection ? 'yes' : 'no: needs gobject-introspection and libgirepository1.0-dev')

if have_introspection
  typelib = import('gnome').generate_gir(gpupreproc_lib,
    sources: library_header + library_sources,
    namespace: 'GstGpuPreproc',
    nsversion: api_version,
    identifier_prefix: 'GstGpuPreproc',
    symbol_prefix: 'gst_gpu_preproc',
    header: 'gst/gpupreproc/gpupreproc.h',
    export_packages: 'gstreamer-gpupreproc-' + api_version,
    includes: 'Gst-1.0',
    dependencies: gst_dep,
    fatal_warnings: get_option('werror'),
    install: true)[1]

  # The system's Python has gi, whichever one comes first on the PATH.
  python = import('python').find_installation('/usr/bin/python3', required: false)
  if python.found()
    python.install_sources('python/gi/overrides/GstGpuPreproc.py', subdir: 'gi/overrides')
  endif
endif
