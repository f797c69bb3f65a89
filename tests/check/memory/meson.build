if not is_variable('element_rig_dep')
  subdir_done()
endif

memory_rig_deps = [element_rig_dep, dependency('gstreamer-allocators-1.0')]
memory_rig_lib = static_library('memoryrig',
  'dmabuf-cache.c', 'dmabuf-in-place.c', 'dmabufs.c', 'feed.c',
  dependencies: memory_rig_deps)
memory_rig_dep = declare_dependency(dependencies: memory_rig_deps, link_with: memory_rig_lib)

# Exported, so that the plugin calls the test's own ioctl().
test('dmabuf-cpu',
  executable('dmabuf-cpu', 'dmabuf-cpu.c', dependencies: memory_rig_dep, export_dynamic: true),
  env: element_env, depends: plugin, suite: 'cpu', timeout: 120)

lifetime = executable('lifetime', 'lifetime.c', dependencies: [engine_dep, gst_app_dep])
foreach backend : ['cpu', 'cuda', 'vulkan']
  test('lifetime-' + backend, lifetime, env: element_env + {'GPP_TEST_BACKEND': backend},
    depends: plugin, suite: backend, timeout: 300)
endforeach

dmabuf_refused = executable('dmabuf-refused', 'dmabuf-refused.c', dependencies: memory_rig_dep)
foreach backend : ['cuda', 'vulkan']
  test('dmabuf-refused-' + backend, dmabuf_refused, args: backend,
    env: element_env, depends: plugin, suite: backend, timeout: 120)
endforeach

if have_vulkan
  test('dmabuf-vulkan', executable('dmabuf-vulkan', 'dmabuf-vulkan.c', dependencies: memory_rig_dep),
    env: element_env, depends: plugin, suite: 'vulkan', timeout: 300)
endif

# Its pkg-config file asks for the headers of every window system.
gst_vulkan_dep = cc.find_library('gstvulkan-1.0', required: false)
if have_gst_vulkan and gst_vulkan_dep.found()
  test('vulkan-memory',
    executable('vulkan-memory', 'vulkan-frames.c', 'vulkan-memory.c',
      dependencies: [memory_rig_dep, gst_vulkan_dep, dependency('vulkan')]),
    env: element_env, depends: plugin, suite: 'vulkan', timeout: 300)
endif

if have_cuda
  subdir('cuda')
endif
