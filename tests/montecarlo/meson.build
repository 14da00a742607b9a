suites += [
  'montecarlo/answers',
  'montecarlo/budget',
  'montecarlo/curves',
  'montecarlo/dummy_normal',
  'montecarlo/error_rate',
  'montecarlo/estimators',
  'montecarlo/filter',
  'montecarlo/normals',
  'montecarlo/overlapping',
  'montecarlo/rounding',
  'montecarlo/tally',
]
