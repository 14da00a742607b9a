# Meson asks for large files, which gives mmap this other name.
watch_heap = '-Wl,--wrap=aligned_alloc,--wrap=free,--wrap=mmap64,--wrap=munmap'

fault_tests = {
  'every_call': [
    'digest.c',
    'heap.c',
    'scene.c',
    'scripts_account.c',
    'scripts_plan.c',
    'scripts_train.c',
    'sweep.c',
  ],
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
    workdir: meson.current_build_dir(),
    suite: 'faults',
    env: test_env,
    timeout: 600,
  )
endforeach
