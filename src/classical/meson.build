sources += files(
  'absorption.c',
  'balls.c',
  'cover.c',
  'dynamic.c',
  'etalons.c',
  'forel.c',
  'gaussians.c',
  'krab.c',
  'rows.c',
  'sequential.c',
)
kernels_float64 += files('point_kernels.c')
