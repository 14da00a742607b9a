add_languages('cpp', native: false)

test(
  'interface/cxx',
  executable('cxx', 'cxx.cpp', dependencies: test_dep, override_options: ['cpp_std=c++17']),
  env: test_env,
  suite: 'interface',
)

interface_env = {
  'ARCHIVE': internal_library.full_path(),
  'CC': ' '.join(cc.cmd_array()),
  'CXX': ' '.join(meson.get_compiler('cpp').cmd_array()),
  'LIBRARY': libdpamp.full_path(),
  'PYTHONPATH': meson.project_source_root() / 'tools',
}
foreach name : ['compiles', 'layers', 'records']
  test(
    'interface/' + name,
    find_program('python3'),
    args: ['-B', files(name + '.py')],
    env: interface_env,
    depends: [libdpamp, internal_library],
    suite: 'interface',
    timeout: 300,
  )
endforeach

test(
  'interface/same_bits',
  executable('same_bits', 'same_bits.c', dependencies: test_dep),
  env: test_env,
  suite: 'interface',
)
