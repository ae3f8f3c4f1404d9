sources += files(
  'engine.c',
  'kd_tree.c',
  'nearest.c',
  'pairwise.c',
  'search.c',
  'space.c',
  'transform.c',
  'whiten.c',
)
kernels += files('kd_tree_kernels.c', 'search_kernels.c', 'tile_kernels.c', 'unit_kernels.c')
