check_dep = dependency('check')
subdir('support')

subdir('interface')
subdir('tools')
subdir('faults')
subdir('fuzz')
if get_option('examples')
  subdir('examples')
endif

suites = run_command(
  'sh', '-c',
  'find base pld schedule strategy padding plan train account run -name "*.c" | sed "s/.c$//"',
  check: true,
).stdout().split()

foreach path : suites
  test(
    path,
    executable(path.underscorify(), path + '.c', dependencies: test_dep),
    suite: path.split('/')[0],
    env: test_env,
    timeout: 300,
  )
endforeach
