subdir('fused-kernel')

classify = executable('classify', 'classify.c', dependencies: gst_dep)
