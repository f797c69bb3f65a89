settings_sources += files('config.c')
