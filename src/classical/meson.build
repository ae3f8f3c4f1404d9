sources += files('rows.c')
