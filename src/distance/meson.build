sources += files(
  'engine.c',
  'pairwise.c',
  'space.c',
  'transform.c',
  'whiten.c',
)
kernels += files('tile_kernels.c', 'unit_kernels.c')
