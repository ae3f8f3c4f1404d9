/* The entry to agglomeration: it checks the options, merges equal rows, and picks a route. */
#include "hierarchy/linkage.h"

#include <inttypes.h>
#include <math.h>

#include "core/duplicates.h"
#include "core/memory.h"
#include "hierarchy/agglomerate.h"
#include "hierarchy/centers.h"
#include "hierarchy/matrix_tree.h"
#include "hierarchy/spanning_tree.h"
#include "hierarchy/tree.h"
#include "hierarchy/update.h"

/* Within these, no product of weights and squared distances leaves the range of float64. */
static const double LIGHTEST = 1e-30, HEAVIEST = 1e30;

veche_linkage_options veche_default_linkage_options(veche_linkage_method method) {
    return (veche_linkage_options){method, .beta = -0.25};
}

static bool check_weights(veche_call *call, const veche_linkage_options *options, int64_t n) {
    const bool counts = options->method >= VECHE_LINKAGE_FLEXIBLE;
    const double lightest = counts ? 1 : LIGHTEST, *weights = options->sample_weight;
    for (int64_t i = 0; weights && i < n; i++)
        if (!(weights[i] >= lightest && weights[i] <= HEAVIEST))
            return veche_invalid(call,
                                 "sample_weight has %g at row %" PRId64 "; under this method a "
                                 "weight must be between %g and %g, so rescale or drop the row",
                                 weights[i], i, lightest, HEAVIEST);
    return true;
}

static bool check_options(veche_call *call, const veche_linkage_options *options,
                          const veche_source *source) {
    const veche_formula *formula = &source->space.formula;
    if ((unsigned)options->method > VECHE_LINKAGE_WITHIN)
        return veche_invalid(call, "the linkage method is unknown");
    if (options->method == VECHE_LINKAGE_FLEXIBLE && !(options->beta >= -1 && options->beta < 1))
        return veche_invalid(call, "beta is %g; it must be at least -1 and below 1", options->beta);
    if (veche_acts_on_squares(options->method) && source->form == VECHE_OBJECT_ROWS &&
        !(formula->fold == VECHE_FOLD_SQUARES && formula->root))
        return veche_invalid(call, "ward, centroid and median need a Euclidean metric; with this "
                                   "one, use average or complete linkage");
    return check_weights(call, options, source->n);
}

/* The matrix of a few or very wide rows is faster, and hardly larger than a tree of them. */
static bool has_many_rows(const veche_source *source) {
    return source->form == VECHE_OBJECT_ROWS && source->n > 320 + 4 * source->space.targets.cols;
}

static bool merge_centers(veche_call *call, const veche_matrix *x,
                          const veche_linkage_options *options, veche_merge *merges) {
    if (options->method == VECHE_LINKAGE_MEDIAN)
        return veche_median_merges(call, x, merges);
    if (options->method == VECHE_LINKAGE_CENTROID)
        return veche_centroid_merges(call, x, options->sample_weight, merges);
    return veche_ward_merges(call, x, options->sample_weight, merges) &&
           veche_sort_merges(call, merges, x->rows - 1);
}

/* Writes the n - 1 merges in their final order. */
static bool run_route(veche_call *call, const veche_source *source,
                      const veche_linkage_options *options, veche_merge *merges) {
    if (has_many_rows(source)) {
        veche_stage(call, 0, 1);
        if (options->method == VECHE_LINKAGE_SINGLE)
            return veche_spanning_tree(call, &source->space, merges) &&
                   veche_sort_edges(call, merges, source->n - 1);
        if (veche_acts_on_squares(options->method))
            return merge_centers(call, &source->space.targets, options, merges);
    }
    veche_triangle triangle;
    if (options->method == VECHE_LINKAGE_SINGLE)
        return veche_view_triangle(call, source, &triangle) &&
               veche_matrix_tree(call, &triangle, merges) &&
               veche_sort_edges(call, merges, source->n - 1);
    veche_stage(call, 0, 0.2);
    if (!veche_copy_triangle(call, source, &triangle))
        return false;
    veche_stage(call, 0.2, 1);
    return veche_agglomerate(call, &triangle, options, merges);
}

/* Each copy joins its first row at height 0. The route then sees that row alone, with the weight of
 * them all. */
static bool merge_copies_first(veche_call *call, const veche_source *source,
                               const veche_linkage_options *options, veche_merge *merges) {
    const veche_matrix *x = &source->space.targets;
    const int64_t mark = veche_mark(call);
    veche_distinct found;
    if (!veche_merge_duplicates(call, x, options->sample_weight, &found))
        return false;
    const int64_t n_distinct = found.x.rows;
    if (n_distinct == x->rows) {
        veche_release(call, mark);
        return run_route(call, source, options, merges);
    }
    for (int64_t i = 0; i < x->rows; i++)
        if (found.first[found.group[i]] != i)
            *merges++ = (veche_merge){found.first[found.group[i]], i, 0};
    veche_source distinct = *source;
    distinct.n = n_distinct;
    distinct.space.queries = distinct.space.targets = found.x;
    const veche_linkage_options weighted = {options->method, options->beta, found.weights};
    if (!run_route(call, &distinct, &weighted, merges))
        return false;
    for (int64_t s = 0; s < n_distinct - 1; s++) {
        merges[s].a = found.first[merges[s].a];
        merges[s].b = found.first[merges[s].b];
    }
    return true;
}

bool veche_find_merges(veche_call *call, const veche_source *source,
                       const veche_linkage_options *options, veche_merge *merges) {
    const int64_t mark = veche_mark(call);
    veche_source own = *source;
    const bool by_centers = has_many_rows(source) && veche_acts_on_squares(options->method);
    const bool found = source->form != VECHE_OBJECT_ROWS
                           ? run_route(call, source, options, merges)
                           : (!by_centers || veche_make_rows_plain(call, &own.space)) &&
                                 merge_copies_first(call, &own, options, merges);
    veche_release(call, mark);
    return found;
}

veche_status veche_linkage(veche_context *context, const veche_objects *objects,
                           const veche_linkage_options *options, double *linkage) {
    veche_call call = veche_begin(context);
    const veche_linkage_options single = veche_default_linkage_options(VECHE_LINKAGE_SINGLE);
    options = options ? options : &single;
    veche_source source;
    veche_stage(&call, 0, 0);
    if (veche_open_source(&call, objects, &source) && check_options(&call, options, &source) &&
        source.n > 1 && veche_check_pointer(&call, linkage, "linkage")) {
        veche_merge *merges = veche_alloc(&call, source.n - 1, sizeof *merges);
        if (merges && veche_find_merges(&call, &source, options, merges))
            veche_write_tree(&call, merges, source.n, linkage);
    }
    return veche_end(&call);
}
