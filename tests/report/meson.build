suites += ['report/figures', 'report/markup']
