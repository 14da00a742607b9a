sources += files(
  'checkpoint.c',
  'checkpoint_read.c',
  'checkpoint_write.c',
  'ledger.c',
  'options.c',
  'run.c',
  'step.c',
)
