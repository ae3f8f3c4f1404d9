sources += files(
  'least_squares.c',
  'monomials.c',
  'polynomial_blocks.c',
  'polynomials.c',
  'problem.c',
  'run.c',
  'stream.c',
)
kernels_float64 += files('monomial_kernels.c')
