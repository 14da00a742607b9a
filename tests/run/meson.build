suites += [
  'run/audit',
  'run/audit_taps',
  'run/checkpoint',
  'run/classes',
  'run/clip_norm',
  'run/data_order',
  'run/dlpack',
  'run/fresh_key',
  'run/key_reuse',
  'run/layers',
  'run/ledger',
  'run/people',
  'run/ranks',
  'run/samples',
  'run/sensitivity',
  'run/split',
  'run/step',
  'run/tensors',
]

# OpenBLAS's oldest kernels for x86 add in an order that depends on an array's alignment.
test(
  'run/any_slot',
  executable('run_any_slot', 'any_slot.c', dependencies: test_dep),
  suite: 'run',
  env: test_env + {'OPENBLAS_CORETYPE': 'Prescott'},
)
