sources += files(
  'align.c',
  'assess.c',
  'ballots.c',
  'bipartite.c',
  'coassociation.c',
  'collective_kmeans.c',
  'consensus.c',
  'pass.c',
  'read.c',
  'synthesis.c',
)
kernels_float64 += files('pass_kernels.c')
subdir('mixture_1d')
