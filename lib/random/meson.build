sources += files(
  'gaussian.c',
  'key.c',
  'key_uses.c',
  'stream.c',
)
kernel_sources += files('gaussian_kernel.c')
