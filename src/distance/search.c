#include "distance/search.h"

#include "core/memory.h"
#include "distance/transform.h"

static bool is_plain(const veche_formula *formula) {
    return formula->fold == VECHE_FOLD_SQUARES && !formula->weights;
}

static bool suits_tree(const veche_space *space) {
    const veche_fold fold = space->formula.fold;
    const int64_t d = space->targets.cols;
    const bool bounded = fold <= VECHE_FOLD_POWERS && fold != VECHE_FOLD_PRODUCTS;
    const int64_t fewest_queries = 80 + 4 * d; /* that repay building a tree */
    return (is_plain(&space->formula) || (bounded && d <= VECHE_KD_FEW_COLUMNS)) &&
           space->queries.rows >= fewest_queries && space->targets.rows > 2 * veche_kd_leaf_size(d);
}

/* The tree has no careful second try at a sum that leaves the range, as the tile engine has. So it
 * needs an exponent that scales the rows to where none can; false if there is none. */
static bool find_exponent(const veche_space *space, int *exponent) {
    const int top = space->targets.dtype == VECHE_FLOAT32 ? 100 : 960;
    const double p = fmax(space->formula.p, 1), largest = space->extent.largest;
    *exponent = 0;
    if (!space->formula.extreme)
        return largest < ldexp(1, top);
    if (!(largest > 0))
        return false;
    *exponent = (int)fmin(top / p - logb(largest), 1000);
    veche_space scaled = *space;
    scaled.extent.largest = ldexp(largest, *exponent);
    scaled.extent.smallest = ldexp(space->extent.smallest, *exponent);
    return !veche_is_extreme(&scaled);
}

static bool keep_order(veche_call *call, veche_slots *slots) {
    const int64_t n = slots->tree.n = slots->matrix->rows;
    int32_t *rows = slots->tree.rows = veche_alloc(call, n, sizeof *rows);
    for (int64_t i = 0; rows && i < n; i++)
        rows[i] = (int32_t)i;
    return rows != NULL;
}

static bool plant(veche_call *call, int exponent, int64_t leaf_size, const double *stretch,
                  veche_slots *slots) {
    if (!veche_load_kd_tree(call, slots->matrix, ldexp(1, exponent), leaf_size, &slots->tree))
        return false;
    slots->tree.stretch = stretch;
    return veche_build_kd_tree(call, &slots->tree);
}

/* Queries get a tree of their own, only for its order, which puts near ones in a batch. */
static bool plant_trees(veche_call *call, int exponent, bool same_rows, veche_search *search) {
    const veche_matrix *targets = search->targets.matrix;
    veche_formula *formula = &search->formula;
    double *stretch = NULL;
    if (!is_plain(formula)) { /* the walk reads weights under all these */
        void *weights = veche_alloc(call, targets->cols, veche_dtype_size(targets->dtype));
        stretch = veche_alloc(call, targets->cols, sizeof *stretch);
        if (!stretch)
            return false;
        for (int64_t j = 0; j < targets->cols; j++) {
            const double weight =
                formula->weights ? veche_get(formula->weights, targets->dtype, j) : 1;
            veche_set(weights, targets->dtype, j, weight);
            stretch[j] = pow(weight, 1 / fmax(formula->p, 1));
        }
        formula->weights = weights;
    }
    search->exponent =
        formula->fold == VECHE_FOLD_SQUARES && !formula->root ? 2 * exponent : exponent;
    return plant(call, exponent, veche_kd_leaf_size(targets->cols), stretch, &search->targets) &&
           (same_rows || plant(call, exponent, 2 * search->batch, stretch, &search->queries));
}

bool veche_make_search(veche_call *call, const veche_space *space, int64_t k,
                       veche_search *search) {
    if (!veche_check_searchable(call, &space->targets) ||
        !veche_check_searchable(call, &space->queries))
        return false;
    const veche_search_kernels *kernels = veche_search_kernels_for(space->targets.dtype);
    const bool same_rows = veche_same_rows(&space->queries, &space->targets);
    int exponent = 0;
    const bool by_tree = suits_tree(space) && find_exponent(space, &exponent);
    const bool narrow = (by_tree && space->targets.cols <= VECHE_KD_FEW_COLUMNS) ||
                        space->queries.rows <= kernels->narrow_batch;
    *search = (veche_search){.formula = space->formula,
                             .targets.matrix = &space->targets,
                             .queries.matrix = &space->queries,
                             .batch = narrow ? kernels->narrow_batch : kernels->wide_batch,
                             .k = k};
    const veche_span stage = veche_current_stage(call);
    veche_substage(call, stage, 0, 0);
    const bool ready = by_tree ? plant_trees(call, exponent, same_rows, search)
                               : keep_order(call, &search->targets) &&
                                     (same_rows || keep_order(call, &search->queries));
    if (same_rows)
        search->queries = search->targets;
    veche_substage(call, stage, 0, 1);
    return ready;
}

veche_loop veche_search_loop(const veche_search *search, int64_t count) {
    const veche_matrix *targets = search->targets.matrix;
    const veche_strips like = {.cols = targets->cols,
                               .lanes = veche_tile_kernels_for(targets->dtype)->lanes};
    const double search_ns = search->targets.tree.nodes
                                 ? veche_kd_search_ns(&search->targets.tree)
                                 : veche_pair_ns(&search->formula, &like) * (double)targets->rows;
    veche_loop loop = veche_loop_of(count, search_ns + 10 * (double)search->k);
    loop.grain = veche_round_up(loop.grain, search->batch);
    loop.scratch_size = veche_search_kernels_for(targets->dtype)->scratch_size(search);
    return loop;
}
