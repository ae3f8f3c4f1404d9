sources += files(
  'alternate.c',
  'assign.c',
  'kmeans.c',
  'lloyd.c',
  'means.c',
  'medians.c',
  'rows.c',
  'seeding.c',
)
kernels += files('assign_kernels.c', 'means_kernels.c')
subdir('soft')
