suites += ['base/coverage', 'base/version']
