sources += files(
  'agreement.c',
  'contingency.c',
  'dunn.c',
  'fuzzy.c',
  'precomputed.c',
  'scatter.c',
  'silhouette.c',
)
