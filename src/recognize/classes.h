/* The check that every fit to labeled rows makes. */
#ifndef VECHE_RECOGNIZE_CLASSES_H
#define VECHE_RECOGNIZE_CLASSES_H

#include "core/call.h"

/* Fails unless each of the n rows has a class below n_classes, and each class has a row. */
bool veche_check_classes(veche_call *call, const int64_t *labels, int64_t n, int64_t n_classes);

#endif
