sources += files('answer.c', '../core/request.c')
