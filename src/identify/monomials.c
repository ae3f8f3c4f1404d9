/* A polynomial's terms as lists of factors. */
#include "identify/monomials.h"

#include <inttypes.h>

#include "core/memory.h"
#include "linalg/qr.h"

enum { HIGHEST_POWER = 100 };

bool veche_list_factors(veche_call *call, const veche_polynomials *model, veche_monomials *list) {
    const int64_t q = model->n_inputs;
    int64_t count = 0;
    for (int64_t i = 0; i < model->n_terms * q; i++) {
        if (model->exponents[i] < 0 || model->exponents[i] > HIGHEST_POWER)
            return veche_invalid(call, "term %" PRId64 " has the power %" PRId64 "; use 0 to %d",
                                 i / q, model->exponents[i], HIGHEST_POWER);
        count += model->exponents[i];
    }
    *list = (veche_monomials){model->n_terms, model->is_complex, NULL, NULL};
    list->starts = veche_alloc_zeroed(call, model->n_terms + 1, sizeof(int64_t));
    list->factors = veche_alloc(call, count, sizeof(int64_t));
    count = 0;
    for (int64_t t = 0; list->factors && t < model->n_terms; t++) {
        for (int64_t i = 0; i < q; i++)
            for (int64_t power = 0; power < model->exponents[t * q + i]; power++)
                list->factors[count++] = i;
        list->starts[t + 1] = count;
    }
    return list->factors != NULL;
}

/* Whether term `lower` is term t without the factor at position `left_out` of the list. */
static bool is_lowered(const veche_monomials *list, int64_t t, int64_t left_out, int64_t lower) {
    int64_t at = list->starts[lower];
    if (list->starts[lower + 1] - at + 1 != list->starts[t + 1] - list->starts[t])
        return false;
    for (int64_t f = list->starts[t]; f < list->starts[t + 1]; f++)
        if (f != left_out && list->factors[f] != list->factors[at++])
            return false;
    return true;
}

bool *veche_find_unshiftable(veche_call *call, const veche_monomials *list, int64_t n_inputs) {
    bool *unshiftable = veche_alloc_zeroed(call, n_inputs, sizeof *unshiftable);
    for (int64_t t = 0; t < list->n_terms && veche_poll(call, 0); t++)
        for (int64_t f = list->starts[t]; f < list->starts[t + 1]; f++) {
            int64_t lower = 0;
            while (lower < list->n_terms && !is_lowered(list, t, f, lower))
                lower++;
            unshiftable[list->factors[f]] |= lower == list->n_terms;
        }
    return call->status == VECHE_OK ? unshiftable : NULL;
}

veche_range veche_constant_unknowns(const veche_monomials *list) {
    const int64_t parts = veche_parts(list->is_complex);
    for (int64_t t = 0; t < list->n_terms; t++)
        if (list->starts[t] == list->starts[t + 1])
            return (veche_range){parts * t, parts * (t + 1)};
    return (veche_range){0, 0};
}
