# The same tests run on the emulator, and on a device where there is one.
emulated_dep = declare_dependency(
  link_with: static_library('emulator', 'emulator.c', dependencies: cuda_host_dep),
  dependencies: cuda_host_dep,
)
foreach name : ['faults', 'large', 'release', 'rows', 'sums']
  test(
    'cuda/' + name,
    executable('cuda_' + name, name + '.c', dependencies: [emulated_dep, test_dep]),
    suite: 'cuda',
    env: test_env,
    timeout: 300,
  )
endforeach

if not nvcc.found()
  subdir_done()
endif

# CUDA does not work in a forked child. tools/bundle-gpu takes each program named *_on_device.
device_env = test_env + {'CK_FORK': 'no'}
foreach name : ['large', 'release', 'rows', 'sums']
  test(
    'cuda/' + name + '_on_device',
    executable(name + '_on_device', name + '.c', dependencies: [cuda_internal_dep, test_dep]),
    suite: ['cuda', 'device'],
    env: device_env,
    timeout: 300,
  )
endforeach

test(
  'cuda/library',
  executable(
    'library_on_device',
    ['library.c', '../support/main.c'],
    include_directories: test_include,
    dependencies: [dpamp_cuda_dep, check_dep, cc.find_library('dl')],
  ),
  suite: ['cuda', 'device'],
  env: device_env,
)
