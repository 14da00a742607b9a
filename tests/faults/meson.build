# Meson asks for large files, which gives mmap this other name.
watch_heap = '-Wl,--wrap=aligned_alloc,--wrap=free,--wrap=mmap64,--wrap=munmap'
foreach name : ['object', 'array', 'string', 'int64', 'double_s']
  watch_heap += ',--wrap=json_object_new_' + name
endforeach

# A comma, and a decimal point of two bytes. Only the tests that need them build them.
locale_names = ['de_DE', 'ps_AF']
locales = []
foreach name : locale_names
  locales += custom_target(
    output: name,
    command: ['localedef', '-f', 'UTF-8', '-i', name, '@OUTPUT@'],
  )
endforeach
fault_env = test_env + {'LOCPATH': meson.current_build_dir()}

fault_tests = {
  'every_call': [
    'digest.c',
    'heap.c',
    'scene.c',
    'scripts_account.c',
    'scripts_layers.c',
    'scripts_party.c',
    'scripts_people.c',
    'scripts_plan.c',
    'scripts_report.c',
    'scripts_search.c',
    'scripts_tensors.c',
    'scripts_train.c',
    'sweep.c',
  ],
  'edited_files': ['digest.c'],
  'floating_point': ['digest.c', 'workload.c'],
  'limits': ['digest.c', 'scene.c'],
  'memory_limit': ['digest.c', 'heap.c'],
  'locales': ['digest.c', 'workload.c'],
  'threads': ['digest.c', 'workload.c'],
}

foreach name, parts : fault_tests
  test(
    'faults/' + name,
    executable(
      'faults_' + name,
      [name + '.c'] + parts,
      link_args: 'heap.c' in parts ? watch_heap : [],
      dependencies: test_dep,
    ),
    depends: name == 'locales' ? locales : [],
    workdir: meson.current_build_dir(),
    suite: 'faults',
    env: fault_env,
    timeout: 600,
  )
endforeach

test(
  'faults/command_locales',
  find_program('command_locales.sh'),
  args: [dpamp_command, locale_names],
  depends: locales,
  suite: 'faults',
  env: fault_env,
  timeout: 300,
)

benchmark(
  'faults/largest_runs',
  executable('faults_largest_runs', 'largest_runs.c', dependencies: test_dep),
  env: test_env,
  timeout: 600,
)
