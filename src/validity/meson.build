sources += files(
  'agreement.c',
  'contingency.c',
)
