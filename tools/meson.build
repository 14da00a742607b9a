dpamp_command = executable(
  'dpamp',
  files(
    'command/check_divisor.c',
    'command/curve.c',
    'command/describe.c',
    'command/fail.c',
    'command/flag_table.c',
    'command/flags.c',
    'command/help.c',
    'command/ledger_file.c',
    'command/main.c',
    'command/numbers.c',
    'command/optimize.c',
    'command/pad.c',
    'command/plan_flags.c',
    'command/query.c',
    'command/report.c',
    'command/sample.c',
    'command/spend.c',
    'command/terminal.c',
  ),
  c_args: '-D_GNU_SOURCE', # for sched_getaffinity
  dependencies: [dpamp_dep, math_dep, dependency('jansson')],
  install: true,
)
install_man('dpamp.1')
