check_dep = dependency('check')
subdir('support')

subdir('tools')

fs = import('fs')
if get_option('examples') and fs.exists('examples/meson.build')
  subdir('examples')
endif
if fs.exists('faults/meson.build')
  subdir('faults')
endif
if fs.exists('fuzz/meson.build')
  subdir('fuzz')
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
