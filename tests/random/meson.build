suites += ['random/gaussian', 'random/stream']
