sources += files(
  'context.c',
  'coverage.c',
  'cpu.c',
  'floating_point.c',
  'memory.c',
  'method.c',
  'status.c',
  'threads.c',
)
