python = find_program('python3')

scripts = [
  'answers',
  'arguments',
  'clipping',
  'conditions',
  'files',
  'people',
  'reports',
  'saving',
  'searches',
  'sigmas',
  'sizes',
  'strategies',
  'terminal',
  'work',
]
foreach name : scripts
  test(
    'tools/' + name,
    python,
    args: ['-B', files(name + '.py')],
    env: test_env + {'DPAMP': dpamp_command.full_path()},
    depends: dpamp_command,
    suite: 'tools',
    timeout: 300,
  )
endforeach

test(
  'tools/tables',
  python,
  args: [files('../../tools/update-tables'), '--check', meson.project_build_root()],
  depends: [dpamp_command, settings_printer],
  suite: 'tools',
)

tables = [
  'allocation',
  'certificates',
  'cyclic',
  'divisor',
  'edges',
  'montecarlo',
  'padding',
  'people',
  'planning',
  'poisson',
  'reports',
  'splitting',
  'strategies',
  'truncation',
]
foreach name : tables
  test(
    'reference/' + name,
    python,
    args: [files('reference.py'), dpamp_command, files('reference' / name + '.tsv')],
    env: test_env,
    suite: name == 'certificates' ? ['reference', 'slow'] : 'reference',
    timeout: 900,
  )
endforeach
