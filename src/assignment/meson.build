sources += files('assignment.c', 'large.c', 'match.c')
kernels_float64 += files('paths_kernels.c')
