sources += files('builder.c', 'hash.c', 'plan.c', 'read.c', 'validate.c', 'write.c')
