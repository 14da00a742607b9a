sources += files(
  'chart.c',
  'markup.c',
  'mu.c',
  'page.c',
  'page_terms.c',
  'report.c',
)
