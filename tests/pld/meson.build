suites += ['pld/arithmetic', 'pld/closed_forms', 'pld/enumeration', 'pld/extent', 'pld/group']
suites += ['pld/chords', 'pld/grids', 'pld/mixture', 'pld/questions']
