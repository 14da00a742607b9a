# A project of its own, which finds an installed libdpamp by pkg-config, as a real trainer would.
project(
  'ggml-example',
  'c',
  default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=2'],
)
cc = meson.get_compiler('c')

# Of all that llama.pc names, the trainer needs only ggml's core and its backend for the processor.
llama = dependency('llama', include_type: 'system')
ggml = [llama.partial_dependency(compile_args: true)]
foreach name : ['ggml-base', 'ggml-cpu']
  ggml += cc.find_library(name, dirs: llama.get_variable(pkgconfig: 'libdir'))
endforeach

executable(
  'train',
  ['glosses.c', 'layers.c', 'train.c', 'transformer.c'],
  ['../common/flags.c', '../common/planning.c', '../common/support.c'],
  dependencies: [dependency('dpamp', version: '>= 0.3'), ggml, cc.find_library('m')],
)
