/* Stable sorting by a float key, in linear time and memory. */
#ifndef VECHE_CORE_SORT_H
#define VECHE_CORE_SORT_H

#include "core/call.h"

/* Fills `order` with the positions of the keys from least to greatest. No key may be NaN. */
bool veche_argsort(veche_call *call, const double *keys, int64_t n, int64_t *order);

/* The value that sorting would put at position `rank`, in linear expected time. The values are
 * reordered around it, with none greater before it and none less after. None may be NaN. */
double veche_select(double *values, int64_t n, int64_t rank);

/* The same, polling the call (or NULL) before each long pass. NaN once that is cancelled. */
double veche_select_polling(veche_call *call, double *values, int64_t n, int64_t rank);

#endif
