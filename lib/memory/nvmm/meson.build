engine_sources += files('describe.c', 'import.c', 'library.c', 'storage.c', 'view.c')
