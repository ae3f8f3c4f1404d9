sources += files(
  'agglomerate.c',
  'linkage.c',
  'matrix_tree.c',
  'scan.c',
  'source.c',
  'stepwise.c',
  'sweep.c',
  'tree.c',
)
kernels += files('source_kernels.c')
kernels_float64 += files('scan_kernels.c', 'update_kernels.c')
sources += files('spanning_tree.c')
