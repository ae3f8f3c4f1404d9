sources += files(
  'cluster_distance.c',
  'clusters.c',
  'engine.c',
  'kd_tree.c',
  'nearest.c',
  'pairwise.c',
  'screen.c',
  'search.c',
  'shortlist.c',
  'source.c',
  'space.c',
  'transform.c',
  'whiten.c',
)
kernels += files(
  'kd_tree_kernels.c',
  'screen_kernels.c',
  'search_kernels.c',
  'source_kernels.c',
  'tile_kernels.c',
  'unit_kernels.c',
)
kernels_float64 += files('runs_kernels.c')
