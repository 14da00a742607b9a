python = find_program('python3')
example_env = test_env + {'BUILD': meson.project_build_root()}
programs = [dpamp_command]
foreach name, program : examples
  programs += program
endforeach

# The suite "slow" is left out of the runs under sanitizers.
drivers = {
  'accuracy': ['examples', 'slow'],
  'audit': ['examples'],
  'guide': ['examples', 'slow'],
  'kills': ['examples'],
  'manual': ['examples'],
  'programs': ['examples'],
}

if mpi_dep.found()
  example_env += {'MPIRUN': find_program('mpirun').full_path()}
  drivers += {'certify': ['mpi'], 'federated': ['mpi'], 'ranks': ['mpi']}
  programs += executable(
    'traced_mpi_train',
    'trace.c',
    objects: examples['mpi_train'].extract_all_objects(recursive: false),
    link_args: '-Wl,--wrap=dpamp_run_next_batch,--wrap=dpamp_run_release_float,--wrap=dpamp_run_save',
    dependencies: [fashion_dep, mpi_dep],
  )
endif

foreach name, suites : drivers
  test(
    'examples/' + name,
    python,
    args: ['-B', files(name + '.py')],
    env: example_env,
    depends: programs,
    suite: suites,
    timeout: 600,
  )
endforeach
