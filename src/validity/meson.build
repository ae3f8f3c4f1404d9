sources += files(
  'agreement.c',
  'contingency.c',
  'dunn.c',
  'fuzzy.c',
  'precomputed.c',
  'scatter.c',
  'silhouette.c',
)
kernels_float64 += files('fuzzy_kernels.c')
