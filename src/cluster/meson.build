sources += files(
  'alternate.c',
  'assign.c',
  'blocks.c',
  'kmeans.c',
  'kmedoids.c',
  'lloyd.c',
  'lloyd_blocks.c',
  'means.c',
  'medians.c',
  'medoids.c',
  'rows.c',
  'seeding.c',
)
kernels += files('assign_kernels.c', 'means_kernels.c')
subdir('soft')
kernels += files('assign_kernels.c', 'means_kernels.c', 'medoid_kernels.c')
sources += files('affinities.c', 'density_peaks.c', 'graph.c')
kernels_float64 += files('median_kernels.c')
