project(
  'libdpamp',
  'c',
  version: '0.3.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61',
  default_options: [
    'c_std=c11',
    'warning_level=2',
    'buildtype=debugoptimized',
    'default_library=both',
  ],
)

cc = meson.get_compiler('c')

# Contraction would make results depend on the instruction set; kernels that want FMA ask for it.
add_project_arguments('-D_DEFAULT_SOURCE', '-ffp-contract=off', language: 'c')
add_project_arguments(
  cc.get_supported_arguments('-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wvla'),
  cc.get_supported_arguments('-Wno-unterminated-string-initialization'), # for magic numbers
  language: 'c',
)

# What glibc and GNU's linkers have, and others may lack.
if not cc.has_header_symbol('endian.h', 'htole64', args: '-D_DEFAULT_SOURCE')
  add_project_arguments('-I' + meson.current_source_dir() / 'lib/base/missing', language: 'c')
endif
wipe_flags = []
if not cc.has_header_symbol('string.h', 'explicit_bzero', args: '-D_DEFAULT_SOURCE')
  wipe_flags = ['-include', 'sodium/utils.h', '-Dexplicit_bzero=sodium_memzero']
endif
is_macos = host_machine.system() == 'darwin'
if is_macos
  add_project_arguments('-D_REENTRANT', language: 'c') # for lgamma_r
endif
has_gnu_linker = not is_macos and cc.has_link_argument('-Wl,--no-undefined-version')

public_include = include_directories('include')
install_subdir('include/dpamp', install_dir: get_option('includedir'))

subdir('lib')
subdir('pkgconfig')
subdir('tools')
if get_option('python')
  subdir('python')
endif

# A project that wraps this one should not need what only these folders use.
if meson.is_subproject()
  subdir_done()
endif
if get_option('examples')
  subdir('docs/examples')
endif
if get_option('tests')
  assert(has_gnu_linker, 'the tests need a linker with GNU\'s flags: pass -Dtests=false')
  subdir('tests')
endif
if get_option('benchmarks')
  subdir('bench')
endif
