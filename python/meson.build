python = import('python').find_installation(pure: false)
package = python.get_install_dir() / 'dpamp'

install_subdir(
  'dpamp',
  install_dir: python.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_directories: ['__pycache__', 'torch/__pycache__', 'transformers/__pycache__'],
)

custom_target(
  output: ['_c.py', '_c_cuda.py'],
  command: [python, '-B', files('generate.py'), '@OUTPUT@'],
  env: {'PYTHONPATH': meson.project_source_root() / 'tools'},
  build_always_stale: true, # It reads whichever headers there are.
  install: true,
  install_dir: package,
  install_tag: 'python-runtime',
)

# Its soname has no version, so a libdpamp.so.0 in the same process is never taken for it.
bundled_library = shared_library(
  'dpamp',
  kwargs: library_parts,
  name_suffix: 'so',
  install: true,
  install_dir: package,
  install_tag: 'python-runtime',
)

executable(
  'dpamp',
  objects: dpamp_command.extract_all_objects(recursive: false),
  link_with: bundled_library,
  dependencies: [math_dep, json_dep],
  install: true,
  install_dir: package,
  install_rpath: is_macos ? '@loader_path' : '$ORIGIN',
  install_tag: 'python-runtime',
)

if nvcc.found()
  shared_library(
    'dpamp-cuda',
    objects: libdpamp_cuda.extract_all_objects(recursive: false),
    link_language: 'c',
    link_with: bundled_library,
    dependencies: [math_dep, cuda_runtime_deps],
    link_args: '-Wl,--version-script=' + cuda_version_script,
    link_depends: cuda_version_script,
    install: true,
    install_dir: package,
    install_rpath: '$ORIGIN',
    install_tag: 'python-runtime',
  )
endif
