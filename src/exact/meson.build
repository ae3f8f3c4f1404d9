sources += files('branch.c', 'exact.c', 'runs.c', 'subsets.c')
