sources += files(
  'agglomerate.c',
  'divisive.c',
  'genie.c',
  'linkage.c',
  'matrix_tree.c',
  'ordering.c',
  'scan.c',
  'source.c',
  'stepwise.c',
  'sweep.c',
  'tree.c',
)
kernels += files('source_kernels.c')
kernels_float64 += files('scan_kernels.c', 'update_kernels.c')
sources += files('spanning_tree.c')
kernels_float64 += files('ordering_kernels.c', 'scan_kernels.c', 'update_kernels.c')
