sources += files(
  'fft.c',
  'fft_builtin.c',
  has_fftw ? 'fft_fftw.c' : 'fft_without_fftw.c',
  'roots.c',
)
kernel_sources += files('fft_kernel.c', 'numbers_kernel.c')
