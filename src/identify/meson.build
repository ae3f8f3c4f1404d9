sources += files('least_squares.c', 'polynomials.c')
kernels_float64 += files('monomial_kernels.c')
