engine_sources += files('access.c', 'allocator.c', 'describe.c', 'export.c', 'import.c',
  'library.c', 'view.c')
