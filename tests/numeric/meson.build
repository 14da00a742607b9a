suites += ['numeric/directed', 'numeric/fft', 'numeric/roots']

test(
  'numeric/fft_builtin',
  executable(
    'numeric_fft_builtin',
    ['fft_builtin.c', '../faults/digest.c'],
    dependencies: test_dep,
  ),
  suite: 'numeric',
  env: test_env,
  timeout: 300,
)
