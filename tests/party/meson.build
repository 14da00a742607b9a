suites += ['party/masks', 'party/refusals', 'party/samples', 'party/total']

test(
  'party/crashes',
  executable(
    'party_crashes',
    'crashes.c',
    link_args: '-Wl,--wrap=write,--wrap=fsync,--wrap=rename,--wrap=flock',
    dependencies: test_dep,
  ),
  suite: 'party',
  env: test_env,
  timeout: 300,
)
