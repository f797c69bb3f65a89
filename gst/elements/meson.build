plugin_sources += files(
  'batch-gather.c',
  'batch-pad.c',
  'frame-queue.c',
  'frame-sender.c',
  'gpubatch.c',
  'gpunormalize.c',
  'gpupreproc.c',
  'gpuresize.c',
  'gputensorview.c',
  'transform-frame.c',
  'transform.c',
)
