sources += files(
  'accountant.c',
  'attempts.c',
  'checksum.c',
  'entries.c',
  'entry.c',
  'events.c',
  'ledger_json.c',
  'query.c',
  'relation.c',
  'result.c',
  'save.c',
)
