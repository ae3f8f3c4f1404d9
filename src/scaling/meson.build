sources += files('columns.c', 'scaling.c')
