suites += [
  'plan/builder',
  'plan/clipping',
  'plan/file',
  'plan/names',
  'plan/release',
  'plan/settings',
  'plan/sigmas',
  'plan/size',
]
