sources += files(
  'file.c',
  'file_kind.c',
  'file_partial.c',
  'file_save.c',
  'json.c',
  'json_check.c',
  'json_text.c',
  'utf8.c',
)
