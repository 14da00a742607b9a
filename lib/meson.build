math_dep = cc.find_library('m')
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

# FFTW has process-wide state, which a host could change under us. So it is used only as a private
# copy, and each check below names what would stand in the way of one.
fftw_dep = dependency('fftw3', method: 'pkg-config', required: false)
obstacle = ''
if get_option('fft') == 'builtin'
  obstacle = '-Dfft=builtin'
elif not fftw_dep.found()
  obstacle = 'pkg-config finds no fftw3'
else
  fftw_archive = fftw_dep.get_variable(pkgconfig: 'libdir') / 'libfftw3.a'
  objcopy = find_program('objcopy', required: false)
  seal = [objcopy, '--wildcard', '--keep-global-symbol=dpamp_*']
  if not import('fs').is_file(fftw_archive)
    obstacle = fftw_archive + ' is missing'
  elif not has_gnu_linker or not objcopy.found()
    obstacle = 'a private copy needs objcopy and a linker with GNU\'s flags'
  elif not cc.links(
    '#include <fftw3.h>\nvoid *plan(void) { return fftw_plan_dft_1d(8, 0, 0, -1, 0); }',
    args: ['-shared', '-fPIC', fftw_archive],
    dependencies: [math_dep, fftw_dep.partial_dependency(compile_args: true)],
    name: 'libfftw3.a in a shared library',
  )
    obstacle = fftw_archive + ' was not compiled with -fPIC'
  else
    trial = run_command(seal, fftw_archive, meson.current_build_dir() / 'trial.a', check: false)
    if trial.returncode() != 0 or trial.stderr() != ''
      obstacle = objcopy.full_path() + ' cannot read the target\'s objects'
    endif
  endif
endif
has_fftw = obstacle == ''
assert(has_fftw or get_option('fft') != 'fftw', 'FFTW cannot be used: ' + obstacle)
summary({
  'FFT': has_fftw ? 'FFTW, as a private copy' : f'built in (@obstacle@)',
  'Licence of the built library': has_fftw ? 'GPL-3.0-or-later (-Dfft=builtin avoids it)' : 'Apache-2.0',
})

library_deps = linked_deps + (has_fftw ? [fftw_dep] : [])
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
      has_fftw ? '-fno-lto' : [], # objcopy, below, needs machine code
    ],
    include_directories: internal_include,
    dependencies: library_deps,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach

# What the library is made of, here and in the Python package.
library_parts = {'link_language': 'c', 'dependencies': linked_deps}
if has_fftw
  # The copy is joined to our code in one object, whose only global symbols are the public calls.
  # So even a static link cannot mix it with the host's.
  joined_object = custom_target(
    input: library_objects + [fftw_archive],
    output: 'joined.o',
    command: [
      cc.cmd_array(),
      ['-r', '-nostdlib', '-o', '@OUTPUT@'],
      ['-Wl,--whole-archive', library_objects, '-Wl,--no-whole-archive', fftw_archive],
    ],
  )
  library_parts += {
    'sources': custom_target(
      input: joined_object,
      output: 'dpamp.o',
      command: [seal, '@INPUT@', '@OUTPUT@'],
    ),
  }
else
  # In a static link the prefix dpi_ keeps our own names from the host's.
  objects = []
  foreach part : library_objects
    objects += part.extract_all_objects(recursive: false)
  endforeach
  library_parts += {'objects': objects}
endif

# Without the script, hidden visibility leaves the same exports, with no versions.
if has_gnu_linker
  version_script = meson.current_source_dir() / 'dpamp.map'
  library_parts += {
    'link_args': ['-Wl,--version-script=' + version_script, '-Wl,--no-undefined-version'],
    'link_depends': version_script,
  }
endif

libdpamp = library(
  'dpamp',
  kwargs: library_parts,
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
