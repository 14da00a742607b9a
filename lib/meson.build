math_dep = cc.find_library('m')
openblas_dep = dependency('openblas')
json_dep = dependency('json-c', version: '>=0.15')
linked_deps = [
  math_dep,
  json_dep,
  dependency('threads'),
  dependency('libsodium'),
  dependency('sleef'),
  dependency('nlopt'),
  dependency('mpfr'),
]

cc.has_header('dlpack/dlpack.h', required: true)

# FFTW has process-wide state, which a host could change under us. The library holds its own copy.
copied_deps = {}
if get_option('fft') == 'fftw'
  copied_deps += {'fftw3': dependency('fftw3')}
endif

library_deps = linked_deps + [openblas_dep]
archives = {}
foreach name, dep : copied_deps
  archive = dep.get_variable(pkgconfig: 'libdir') / 'lib@0@.a'.format(name)
  assert(import('fs').is_file(archive), archive + ' is missing: see docs/reference/packaging.md')
  archives += {name: archive}
  library_deps += dep
endforeach
internal_include = [public_include, include_directories('.')]

# Each folder adds to these, and uses only the folders before it.
sources = []
kernel_sources = []
library_folders = [
  'base',
  'numeric',
  'random',
  'io',
  'pld',
  'schedule',
  'strategy',
  'padding',
  'plan',
  'batch',
  'clip',
  'noise',
  'ledger',
  'account',
  'montecarlo',
  'query',
  'audit',
  'report',
  'search',
  'run',
  'party',
]
foreach folder : library_folders
  subdir(folder)
endforeach

# Kernels are compiled once for each instruction set: see base/cpu.h.
isa_flags = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  isa_flags += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mavx512f', '-mavx512dq', '-mavx512vl', '-mavx512bw', '-mfma'],
  }
endif

version_flag = '-DDPI_VERSION="@0@"'.format(meson.project_version())
library_objects = []
foreach isa, flags : isa_flags
  library_objects += static_library(
    'dpamp-' + isa,
    isa == 'baseline' ? sources + kernel_sources : kernel_sources,
    c_args: flags + [
      '-DDPI_KERNEL_ISA=' + isa,
      version_flag,
      '-fno-math-errno',
      '-fno-lto', # objcopy, below, needs machine code
    ],
    include_directories: internal_include,
    dependencies: library_deps,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach

objcopy = find_program('objcopy')
copies = []
foreach name, archive : archives
  copies += archive
endforeach

# The copies are joined to our code in one object, whose only global symbols are the public calls.
# So even a static link cannot mix them with the host's.
joined_object = custom_target(
  input: library_objects + copies,
  output: 'joined.o',
  command: [
    cc.cmd_array(),
    ['-r', '-nostdlib', '-o', '@OUTPUT@'],
    ['-Wl,--whole-archive', library_objects, '-Wl,--no-whole-archive', copies],
  ],
)
sealed_object = custom_target(
  input: joined_object,
  output: 'dpamp.o',
  command: [objcopy, '--wildcard', '--keep-global-symbol=dpamp_*', '@INPUT@', '@OUTPUT@'],
)

# openblas.pc would make a static link need the Fortran runtime, which our calls do not use.
blas_link_dep = declare_dependency(
  link_args: ['-L' + openblas_dep.get_variable(pkgconfig: 'libdir'), '-lopenblas'],
)

version_script = meson.current_source_dir() / 'dpamp.map'
libdpamp = library(
  'dpamp',
  sealed_object,
  link_language: 'c',
  dependencies: linked_deps + [blas_link_dep],
  link_args: ['-Wl,--version-script=' + version_script, '-Wl,--no-undefined-version'],
  link_depends: version_script,
  version: meson.project_version(),
  soversion: 0,
  install: true,
)

dpamp_dep = declare_dependency(link_with: libdpamp, include_directories: public_include)
meson.override_dependency('dpamp', dpamp_dep)

# White-box tests link this uninstalled copy, so that nothing is exported only for them.
internal_library = static_library('dpamp-internal', link_whole: library_objects)
internal_dep = declare_dependency(
  link_with: internal_library,
  include_directories: internal_include,
  dependencies: library_deps,
)

subdir('cuda')
