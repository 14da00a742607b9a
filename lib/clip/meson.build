sources += files(
  'clip.c',
  'factors.c',
  'layer_blocks.c',
  'layer_gram.c',
  'layer_lookups.c',
  'layer_sum.c',
  'layout.c',
  'record.c',
  'sum_format.c',
)
kernel_sources += files('layer_kernel.c', 'rows_kernel.c')
