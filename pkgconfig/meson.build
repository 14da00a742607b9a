import('pkgconfig').generate(
  libdpamp,
  description: 'Batches, noise and accounting for differentially private training',
)

if nvcc.found()
  import('pkgconfig').generate(
    name: 'dpamp-cuda',
    description: 'The exact release of libdpamp on NVIDIA GPUs',
    libraries: ['-L${libdir}', '-ldpamp-cuda'],
    requires: 'dpamp = ' + meson.project_version(),
  )
endif

is_static = get_option('default_library') == 'static'
shared_file = is_macos ? 'libdpamp.0.dylib' : 'libdpamp.so.0'
cmake_folder = get_option('libdir') / 'cmake' / 'dpamp'
cmake_values = {
  'VERSION': meson.project_version(),
  'POINTER_BYTES': cc.sizeof('void *'),
  'CMAKE_FOLDER': get_option('prefix') / cmake_folder,
  'INCLUDE_FOLDER': get_option('prefix') / get_option('includedir'),
  'LIBRARY_KIND': is_static ? 'STATIC' : 'SHARED',
  'LIBRARY_FILE': is_static ? 'libdpamp.a' : shared_file,
}
foreach name : ['dpampConfig.cmake', 'dpampConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: cmake_values,
    install_dir: cmake_folder,
  )
endforeach
