sources += files(
  'batcher.c',
  'clip.c',
  'coverage.c',
  'fork_guard.c',
  'noise.c',
  'noise_history.c',
  'padder.c',
  'sampler.c',
  'sampler_by_record.c',
  'sampler_by_step.c',
  'sampler_classes.c',
  'slots.c',
  'split.c',
)
kernel_sources += files('clip_kernel.c', 'noise_kernel.c')
