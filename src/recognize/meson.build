sources += files('etalons.c', 'forest.c', 'splitting.c', 'splitting_predict.c')
