sources += files('columns.c', 'scaling.c')
kernels_float64 += files('columns_kernels.c')
