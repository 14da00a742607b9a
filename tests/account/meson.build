suites += ['account/counts', 'account/people', 'account/renyi', 'account/stopping']
