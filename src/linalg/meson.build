sources += files('cholesky.c', 'eigen.c')
