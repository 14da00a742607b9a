# Programs that share a process with the library as it is installed, and that use its dependencies
# themselves. None links the copy for white-box tests.
if get_option('default_library') == 'both'
  host_libraries = {'shared': libdpamp.get_shared_lib(), 'static': libdpamp.get_static_lib()}
else
  host_libraries = {get_option('default_library'): libdpamp}
endif

hosts = {'json': [json_dep]}
# The sanitizers' allocator has locks of its own, which such a fork can inherit.
if get_option('b_sanitize') == 'none'
  hosts += {'fork': []}
endif
if has_fftw
  hosts += {
    'fftw_openmp': [cc.find_library('fftw3_omp'), fftw_dep],
    'fftw_threads': [cc.find_library('fftw3_threads'), fftw_dep],
  }
  unloader = executable(
    'hosts_unload',
    'unload.c',
    dependencies: [fftw_dep, cc.find_library('dl')],
  )
endif

foreach linkage, library : host_libraries
  host_dep = declare_dependency(
    link_with: library,
    include_directories: [public_include, test_include],
    dependencies: dependency('threads'),
  )
  foreach name, deps : hosts
    test(
      f'hosts/@name@-@linkage@',
      executable(
        f'hosts_@name@_@linkage@',
        [name + '.c', 'query.c', '../support/main.c'],
        c_args: tests_folder_flag,
        dependencies: [host_dep, check_dep, deps],
      ),
      depends: name == 'json' ? locales[0] : [],
      suite: 'hosts',
      env: fault_env,
      timeout: 300,
    )
  endforeach
  if has_fftw
    test(
      'hosts/unload-' + linkage,
      unloader,
      args: shared_module('plugin_' + linkage, 'query.c', dependencies: host_dep),
      suite: 'hosts',
      env: test_env,
    )
  endif

  test(
    'hosts/symbols-' + linkage,
    find_program('python3'),
    args: ['-B', files('symbols.py'), library, has_fftw ? 'fftw' : 'builtin'],
    suite: 'hosts',
  )
endforeach
