sources += files(
  'agglomerate.c',
  'center_set.c',
  'centroid.c',
  'divisive.c',
  'genie.c',
  'linkage.c',
  'matrix_tree.c',
  'ordering.c',
  'plain_rows.c',
  'scan.c',
  'source.c',
  'spanning_tree.c',
  'stepwise.c',
  'sweep.c',
  'tree.c',
  'ward.c',
)
kernels += files('source_kernels.c')
kernels_float64 += files(
  'center_kernels.c',
  'few_kernels.c',
  'ordering_kernels.c',
  'scan_kernels.c',
  'update_kernels.c',
)
