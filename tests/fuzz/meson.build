# tests/fuzz/run links these to libFuzzer. Any other build replays their seeds.
is_fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')

fuzz_support = static_library(
  'fuzz-support',
  ['fuzz.c', 'mutate_json.c', 'round_trip.c'] + (is_fuzzing ? [] : ['replay.c']),
  include_directories: test_include,
  dependencies: internal_dep,
)
fuzz_link_args = [
  '-Wl,--wrap=dpi_json_bytes,--wrap=dpi_plan_guarantee_checksum,--wrap=dpi_tally_checksum',
  '-Wl,--wrap=dpi_ledger_checksum',
] + (is_fuzzing ? ['-fsanitize=fuzzer'] : [])

foreach reader : ['plan', 'checkpoint', 'ledger', 'tally', 'message', 'party']
  test(
    'fuzz/' + reader,
    executable(
      'fuzz-' + reader,
      reader + '.c',
      c_args: tests_folder_flag,
      link_whole: fuzz_support,
      link_args: fuzz_link_args,
      include_directories: test_include,
      dependencies: internal_dep,
    ),
    args: ['samples/@0@-*'.format(reader), 'fuzz/seeds/@0@-*'.format(reader)],
    workdir: meson.project_source_root() / 'tests',
    env: test_env,
    suite: 'fuzz',
  )
endforeach
