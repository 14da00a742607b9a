suites += ['query/properties', 'query/queries', 'query/terms', 'query/tightness']
