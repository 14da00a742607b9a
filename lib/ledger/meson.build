sources += files(
  'accountant.c',
  'events.c',
  'ledger.c',
  'ledger_json.c',
  'query.c',
  'relation.c',
  'result.c',
)
