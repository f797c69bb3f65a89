if not is_variable('element_rig_dep')
  subdir_done()
endif

route_rig_deps = [element_rig_dep, dependency('gstreamer-allocators-1.0')]
route_rig_lib = static_library('routerig',
  'dmabuf-cache.c', 'dmabuf-in-place.c', 'dmabufs.c', 'feed.c',
  dependencies: route_rig_deps)
route_rig_dep = declare_dependency(dependencies: route_rig_deps, link_with: route_rig_lib)

# Exported, so that the plugin calls the test's own ioctl().
test('dmabuf-cpu',
  executable('dmabuf-cpu', 'dmabuf-cpu.c', dependencies: route_rig_dep, export_dynamic: true),
  env: element_env, depends: plugin, suite: 'cpu', timeout: 120)

dmabuf_refused = executable('dmabuf-refused', 'dmabuf-refused.c', dependencies: route_rig_dep)
foreach backend : ['cuda', 'vulkan']
  test('dmabuf-refused-' + backend, dmabuf_refused, args: backend,
    env: element_env, depends: plugin, suite: backend, timeout: 120)
endforeach

if have_vulkan
  test('dmabuf-vulkan', executable('dmabuf-vulkan', 'dmabuf-vulkan.c', dependencies: route_rig_dep),
    env: element_env, depends: plugin, suite: 'vulkan', timeout: 300)
endif

# Its pkg-config file asks for the headers of every window system.
gst_vulkan_dep = cc.find_library('gstvulkan-1.0', required: false)
if have_gst_vulkan and gst_vulkan_dep.found()
  test('vulkan-memory',
    executable('vulkan-memory', 'vulkan-frames.c', 'vulkan-memory.c',
      dependencies: [route_rig_dep, gst_vulkan_dep, dependency('vulkan')]),
    env: element_env, depends: plugin, suite: 'vulkan', timeout: 300)
endif

if have_cuda
  subdir('cuda')
endif
