suites += ['io/file', 'io/json']
