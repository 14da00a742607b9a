suites += [
  'search/fit',
  'search/learning_rate',
  'search/occupancy',
  'search/optimize',
  'search/optimize_noise',
  'search/pad',
  'search/settings',
]
