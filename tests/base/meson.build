suites += ['base/coverage']
