# Each program prints one JSON object; the script of the same name times the peer beside it.
foreach name : ['accounting', 'montecarlo', 'noise', 'sampler', 'strategy']
  benchmark(name, executable(name, name + '.c', dependencies: [dpamp_dep, math_dep]), timeout: 0)
endforeach

# It times the examples' network.
if get_option('examples')
  step = executable('step', 'step.c', include_directories: '../docs/examples', dependencies: fashion_dep)
  benchmark('step', step, timeout: 0)
  parties = executable('parties', 'parties.c', include_directories: '../docs/examples', dependencies: fashion_dep)
  benchmark('parties', parties, args: ['server', '1000000', '10'], timeout: 0)
endif
benchmark(
  'release',
  executable('release', 'release.c', dependencies: [dpamp_dep, math_dep]),
  args: ['1000000', 'taps', 'exact', '1'],
  timeout: 0,
)
benchmark('report', executable('report', 'report.c', dependencies: [dpamp_dep, math_dep]), timeout: 0)
benchmark(
  'transformer',
  executable('transformer', 'transformer.c', dependencies: [dpamp_dep, math_dep, dependency('openblas')]),
  timeout: 0,
)
