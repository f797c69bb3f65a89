project('gst-gpupreproc', 'c',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 0.61',
  # GStreamer looks for plugins under its own prefix alone.
  default_options: ['prefix=/usr', 'c_std=gnu11', 'warning_level=2', 'optimization=3',
    'debug=true'])

cc = meson.get_compiler('c')
root_include = include_directories('.')

# A fused multiply-add would round differently from the other back ends.
add_project_arguments('-ffp-contract=off', '-D_GNU_SOURCE', language: 'c')
add_project_arguments(
  cc.get_supported_arguments('-Wno-unused-parameter', '-Wno-missing-field-initializers',
    '-Wmissing-prototypes', '-Wshadow', '-Wformat-security', '-Wvla'),
  language: 'c')
# Clang takes a g_autoptr(GMutexLocker) for unused. GCC still finds the variables that are.
if cc.get_id() == 'clang'
  add_project_arguments('-Wno-unused-variable', language: 'c')
endif
# The library's functions are exported for the plugin alone, so calls among them may be inlined.
add_project_arguments('-fno-semantic-interposition', language: 'c')
add_project_arguments('-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72', language: 'c')

fuzzers = get_option('fuzzers').require(cc.get_id() == 'clang',
  error_message: 'libFuzzer needs CC=clang')
if fuzzers.allowed()
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

glib_dep = dependency('glib-2.0', version: '>= 2.72')
gmodule_dep = dependency('gmodule-no-export-2.0')
math_dep = cc.find_library('m', required: false)
threads_dep = dependency('threads')

gst_version = '>= 1.20'
gst_dep = dependency('gstreamer-1.0', version: gst_version)
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_version)
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_version)

config = configuration_data()
config.set_quoted('PACKAGE', meson.project_name())
config.set_quoted('VERSION', meson.project_version())
config.set_quoted('PACKAGE_ORIGIN', get_option('package-origin'))

subdir('kernels')
subdir('lib')
subdir('gst')
subdir('pipelines')
subdir('examples')
subdir('tests')

configure_file(output: 'config.h', configuration: config)
