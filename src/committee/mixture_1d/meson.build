sources += files('fit.c', 'genetic.c', 'place.c', 'sample.c', 'uniforms.c')
kernels_float64 += files('genetic_kernels.c')
