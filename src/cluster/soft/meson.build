sources += files(
  'covariances.c',
  'fuzzy.c',
  'latent.c',
  'mixture.c',
  'mixture_scales.c',
  'model.c',
  'soft.c',
  'soft_blocks.c',
  'tied.c',
  'unascertained.c',
)
kernels_float64 += files('moment_kernels.c', 'panel_kernels.c')
