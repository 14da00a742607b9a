sources += files(
  'attack.c',
  'attack_plan.c',
  'audit.c',
  'binned.c',
  'binned_noise.c',
  'canaries.c',
  'divisor.c',
)
