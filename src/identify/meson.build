sources += files('least_squares.c', 'monomials.c', 'polynomial_blocks.c', 'polynomials.c', 'run.c')
kernels_float64 += files('monomial_kernels.c')
