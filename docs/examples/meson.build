examples = {}
foreach name : ['integrate_steps', 'one_record', 'people', 'shortest', 'tensor_steps']
  examples += {name: executable(name, name + '.c', dependencies: [dpamp_dep, math_dep])}
endforeach

add_languages('cpp', native: false)
examples += {
  'shortest_cxx': executable(
    'shortest_cxx',
    'shortest.cpp',
    dependencies: dpamp_dep,
    override_options: ['cpp_std=c++17'],
  ),
}

fashion_deps = [dpamp_dep, math_dep, dependency('openblas'), dependency('zlib')]
fashion_dep = declare_dependency(
  link_with: static_library(
    'fashion',
    files(
      'common/fashion.c',
      'common/flags.c',
      'common/logistic.c',
      'common/mlp.c',
      'common/planning.c',
      'common/state.c',
      'common/support.c',
    ),
    dependencies: fashion_deps,
  ),
  dependencies: fashion_deps,
)
foreach name : ['fashion_audit', 'fashion_mlp', 'fashion_split', 'fashion_train']
  examples += {name: executable(name, name + '.c', dependencies: fashion_dep)}
endforeach

mpi_dep = dependency('mpi', language: 'c', include_type: 'system', required: get_option('mpi'))
if mpi_dep.found()
  foreach name : ['mpi_federated', 'mpi_train']
    examples += {
      name: executable(name, name + '.c', 'common/ranks.c', dependencies: [fashion_dep, mpi_dep]),
    }
  endforeach
  examples += {
    'mpi_certify': executable('mpi_certify', 'mpi_certify.c', dependencies: [dpamp_dep, mpi_dep]),
  }
endif

if get_option('libtorch')
  subdir('libtorch')
endif
