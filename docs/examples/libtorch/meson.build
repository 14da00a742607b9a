executable(
  'libtorch_train',
  'train.cpp',
  include_directories: '..',
  dependencies: [
    fashion_dep,
    dependency('Torch', method: 'cmake', modules: 'torch', include_type: 'system'),
    # CMake names it only inside linker flags, which Meson drops.
    cc.find_library('torch_cpu'),
  ],
  override_options: ['cpp_std=c++17', 'debug=false'],
)
