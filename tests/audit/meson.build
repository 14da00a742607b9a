suites += ['audit/audit', 'audit/divisor', 'audit/lower_bound']
