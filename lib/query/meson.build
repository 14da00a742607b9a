sources += files(
  'answer.c',
  'certify_curve.c',
  'chain.c',
  'curve.c',
  'people.c',
)
