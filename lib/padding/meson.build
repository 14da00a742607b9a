sources += files('count_law.c', 'saddle_point.c')
