check_dep = dependency('check')
subdir('support')

subdir('interface')
subdir('tools')
subdir('faults')
subdir('fuzz')
if get_option('examples')
  subdir('examples')
endif

# One Check program each.
suites = [
  'base/fft',
  'base/file',
  'base/gaussian',
  'base/json',
  'base/stream',
  'pld/arithmetic',
  'pld/closed_forms',
  'pld/enumeration',
  'schedule/scoring',
  'schedule/subset',
  'schedule/table',
  'strategy/error',
  'strategy/optimize',
  'strategy/strategy',
  'padding/count_law',
  'plan/builder',
  'plan/file',
  'plan/settings',
  'train/batcher',
  'train/clip',
  'train/coverage',
  'train/noise',
  'train/padder',
  'train/sampler',
  'train/sampler_laws',
  'account/audit',
  'account/counts',
  'account/divisor',
  'account/ledger',
  'account/optimize',
  'account/pad',
  'account/pad_occupancy',
  'account/properties',
  'account/queries',
  'account/montecarlo/answers',
  'account/montecarlo/error_rate',
  'account/montecarlo/estimators',
  'account/montecarlo/filter',
  'account/montecarlo/normals',
  'account/montecarlo/rounding',
  'account/montecarlo/tally',
  'run/checkpoint',
  'run/ledger',
  'run/ranks',
  'run/samples',
  'run/split',
  'run/step',
]

# Long under sanitizers, where other tests reach the same code.
slow_suites = ['pld/enumeration', 'account/audit']

foreach path : suites
  test(
    path,
    executable(path.underscorify(), path + '.c', dependencies: test_dep),
    suite: [path.split('/')[0]] + (path in slow_suites ? ['slow'] : []),
    env: test_env,
    timeout: 300,
  )
endforeach
