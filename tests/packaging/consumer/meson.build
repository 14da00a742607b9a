project('consumer', 'c', 'cpp', default_options: ['cpp_std=c++17'])

dpamp = dependency('dpamp', version: '>=0.1')

executable('from_c', 'shortest.c', dependencies: dpamp)
executable('from_cxx', 'shortest.cpp', dependencies: dpamp)
