kernel_sources += files('cpu.c')
