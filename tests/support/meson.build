tests_folder_flag = '-DTESTS_FOLDER="@0@"'.format(meson.project_source_root() / 'tests')
test_env = {'CK_DEFAULT_TIMEOUT': '240', 'OPENBLAS_NUM_THREADS': '1'}
test_include = include_directories('..')
test_dep = declare_dependency(
  link_with: static_library(
    'test-support',
    'certificates.c',
    'frequencies.c',
    'guarantees.c',
    'main.c',
    'parties.c',
    'runs.c',
    'sampled_plan.c',
    'schedule_law.c',
    include_directories: test_include,
    dependencies: [internal_dep, check_dep],
  ),
  compile_args: tests_folder_flag,
  include_directories: test_include,
  dependencies: [internal_dep, check_dep],
)
