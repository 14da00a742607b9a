sources += files('error.c', 'optimize.c', 'strategy.c')
kernel_sources += files('correlate_kernel.c')
