sources += files('cholesky.c', 'condition.c', 'eigen.c', 'qr.c', 'rank.c', 'refine.c', 'solve.c', 'table.c')
kernels_float64 += files('condition_kernels.c', 'householder_kernels.c', 'product_kernels.c', 'refine_kernels.c', 'table_kernels.c')
