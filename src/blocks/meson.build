sources += files('answer.c')
