cuda_host_sources = files('comparison.c', 'handle.c', 'memory.c', 'releaser.c', 'rows.c')
cuda_include = include_directories('../../include/cuda')

# All but runtime.h's calls, which the tests take from an emulator, with or without nvcc.
cuda_host_dep = declare_dependency(
  link_with: static_library(
    'dpamp-cuda-host',
    cuda_host_sources,
    c_args: [version_flag, wipe_flags],
    include_directories: cuda_include,
    dependencies: internal_dep,
    build_by_default: false,
  ),
  include_directories: cuda_include,
  dependencies: internal_dep,
)

wants_cuda = get_option('cuda').require(
  get_option('default_library') != 'static',
  error_message: 'libdpamp-cuda and its host must share one libdpamp.so',
)
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: wants_cuda)
if not nvcc.found()
  subdir_done()
endif

# The bounds on rounding need IEEE 754's operations, and no fusion but what the source asks for.
root = meson.project_source_root()
cuda_kernels = custom_target(
  input: 'runtime.cu',
  output: 'runtime.o',
  depfile: 'runtime.d',
  command: [
    nvcc,
    ['-std=c++17', '-O2', '--fmad=false', '--ftz=false', '--prec-div=true', '--prec-sqrt=true'],
    ['-gencode=arch=compute_80,code=sm_80', '-gencode=arch=compute_90,code=[sm_90,compute_90]'],
    '-Xcompiler=-fPIC,-fvisibility=hidden,-fno-exceptions,-Wall,-Wextra',
    get_option('werror') ? ['-Werror=all-warnings'] : [],
    ['-I' + root / 'lib', '-I' + root / 'include', '-I' + root / 'include/cuda'],
    ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  ],
)

# It reads libdpamp's internal types, and so the headers of libdpamp's dependencies.
header_deps = []
foreach dep : library_deps
  header_deps += dep.partial_dependency(compile_args: true, includes: true)
endforeach

# A hidden copy of CUDA's runtime, so that the library loads wherever the driver is, or is not.
toolkit = import('fs').parent(import('fs').parent(nvcc.full_path()))
cuda_runtime_deps = [
  cc.find_library('cudart_static', dirs: [toolkit / 'lib64', toolkit / 'lib']),
  cc.find_library('dl'),
  cc.find_library('rt'),
  dependency('threads'),
  cc.find_library('stdc++'),
]

cuda_internal_dep = declare_dependency(
  sources: cuda_kernels,
  dependencies: [cuda_host_dep, cuda_runtime_deps],
)

cuda_version_script = meson.current_source_dir() / 'dpamp-cuda.map'
libdpamp_cuda = shared_library(
  'dpamp-cuda',
  [cuda_host_sources, 'errors.c', '../base/floating_point.c', cuda_kernels],
  c_args: version_flag,
  include_directories: [internal_include, cuda_include],
  dependencies: [dpamp_dep, math_dep, cuda_runtime_deps, header_deps],
  link_args: '-Wl,--version-script=' + cuda_version_script,
  link_depends: cuda_version_script,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
install_headers(root / 'include/cuda/dpamp/cuda.h', subdir: 'dpamp')

dpamp_cuda_dep = declare_dependency(
  link_with: libdpamp_cuda,
  include_directories: cuda_include,
  dependencies: dpamp_dep,
)
meson.override_dependency('dpamp-cuda', dpamp_cuda_dep)
