dpamp_command = executable(
  'dpamp',
  files(
    '../lib/plan/numerals.c',
    'command/audit.c',
    'command/check_divisor.c',
    'command/column_file.c',
    'command/completion.c',
    'command/curve.c',
    'command/describe.c',
    'command/event_flags.c',
    'command/fail.c',
    'command/flag_table.c',
    'command/flags.c',
    'command/help.c',
    'command/ledger_file.c',
    'command/lists.c',
    'command/main.c',
    'command/numbers.c',
    'command/optimize.c',
    'command/optimize_report.c',
    'command/pad.c',
    'command/people.c',
    'command/people_flags.c',
    'command/plan_flags.c',
    'command/query.c',
    'command/report.c',
    'command/report_plan.c',
    'command/review.c',
    'command/sample.c',
    'command/spend.c',
    'command/terminal.c',
    'command/workload_flags.c',
  ),
  include_directories: '../lib',
  c_args: '-D_GNU_SOURCE', # for sched_getaffinity
  dependencies: [dpamp_dep, math_dep, json_dep],
  install: true,
)
install_man('dpamp.1')
install_data('completion/dpamp', install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('completion/_dpamp', install_dir: get_option('datadir') / 'zsh/site-functions')

# For update-tables.
settings_printer = executable(
  'settings',
  'settings.c',
  dependencies: internal_dep,
  build_by_default: false,
)
