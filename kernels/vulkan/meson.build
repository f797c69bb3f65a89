vulkan_option = get_option('vulkan')
glslang = find_program('glslangValidator', 'glslang', native: true, required: vulkan_option)
# Only the headers: the loader is opened at run time.
vulkan_headers_dep = dependency('vulkan', version: '>= 1.2', required: vulkan_option)
have_vulkan = glslang.found() and vulkan_headers_dep.found()

if not have_vulkan
  summary('Vulkan', vulkan_option.disabled() ? 'no: configure with -Dvulkan=enabled' :
    'no: install the Vulkan headers and glslang (Debian: libvulkan-dev glslang-tools)',
    section: 'Back ends')
  subdir_done()
endif

summary('Vulkan', 'yes', section: 'Back ends')
config.set('HAVE_VULKAN', 1)
vulkan_headers_dep = vulkan_headers_dep.partial_dependency(compile_args: true, includes: true)
kernel_deps += vulkan_headers_dep

shader_includes = files('shaders/arithmetic.glsl', 'shaders/common.glsl', 'shaders/interface.h',
  'shaders/compose.glsl', 'shaders/output.glsl', 'shaders/source.glsl', 'shaders/store.glsl', 'shaders/table.glsl',
  'shaders/target.glsl', 'shaders/tone-map.glsl')
shaders = {
  'two_tap_addresses_spirv': ['shaders/two-tap.comp', ['-DSOURCE_ADDRESSES']],
  'two_tap_bindings_spirv': ['shaders/two-tap.comp', []],
  'two_tap_images_spirv': ['shaders/two-tap.comp', ['-DSOURCE_IMAGES']],
  'horizontal_addresses_spirv': ['shaders/horizontal.comp', ['-DSOURCE_ADDRESSES']],
  'horizontal_bindings_spirv': ['shaders/horizontal.comp', []],
  'horizontal_images_spirv': ['shaders/horizontal.comp', ['-DSOURCE_IMAGES']],
  'halving_addresses_spirv': ['shaders/halving.comp', ['-DSOURCE_ADDRESSES']],
  'halving_bindings_spirv': ['shaders/halving.comp', []],
  'one_pass_addresses_spirv': ['shaders/one-pass.comp', ['-DSOURCE_ADDRESSES']],
  'one_pass_bindings_spirv': ['shaders/one-pass.comp', []],
  'warp_addresses_spirv': ['shaders/warp.comp', ['-DSOURCE_ADDRESSES']],
  'warp_bindings_spirv': ['shaders/warp.comp', []],
  'warp_images_spirv': ['shaders/warp.comp', ['-DSOURCE_IMAGES']],
  'vertical_spirv': ['shaders/vertical.comp', []],
}
foreach name, shader : shaders
  kernel_sources += custom_target(name,
    input: shader[0],
    output: name + '.h',
    depend_files: shader_includes,
    command: [glslang, '--quiet', '-V', '--target-env', 'vulkan1.1',
      '-I' + meson.project_source_root(), shader[1], '--vn', name, '-o', '@OUTPUT@', '@INPUT@'])
endforeach

kernel_sources += files('backend.c', 'buffer.c', 'commands.c', 'device.c', 'fast-path.c', 'loader.c',
  'pipelines.c', 'queue.c', 'schedule.c', 'sources.c', 'tables.c', 'target.c', 'task.c')
