sources += files(
  'bands.c',
  'buffers.c',
  'column.c',
  'error.c',
  'gram.c',
  'minimize.c',
  'optimize.c',
  'presets.c',
  'strategy.c',
  'table.c',
  'taps.c',
  'workload.c',
)
kernel_sources += files('correlate_kernel.c', 'spread_kernel.c')
