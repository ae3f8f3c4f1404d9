sources += files(
  'call.c',
  'cgroup.c',
  'cpu.c',
  'duplicates.c',
  'labels.c',
  'machine.c',
  'matrix.c',
  'memory.c',
  'random.c',
  'request.c',
  'sort.c',
  'team.c',
)
kernels += files('matrix_kernels.c')
