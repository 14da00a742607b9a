sources += files(
  'attack.c',
  'attack_plan.c',
  'audit.c',
  'audit_canaries.c',
  'binned.c',
  'binned_noise.c',
  'divisor.c',
)
