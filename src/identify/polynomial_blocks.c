/* The passes of a fit of polynomials over blocks of rows (core/request.h). Each block reduces its
 * rows of a cluster to a triangle, and triangles merge as in linalg/qr.h. */
#include "core/memory.h"
#include "identify/polynomials.h"

/* What blocks are sent: the parts of a request, and the settings among them. */
enum { SETTINGS, EXPONENTS, SHIFT, SCALE };
enum { N_CLUSTERS, N_TERMS, N_OUTPUTS, IS_COMPLEX, LABEL, N_SETTINGS };

static double *ask(veche_call *call, const veche_subset *s, veche_request request) {
    const veche_polynomials *model = s->model;
    const int64_t q = model->n_inputs, cols = s->x->cols, n_powers = model->n_terms * q;
    const double settings[] = {(double)model->n_clusters, (double)model->n_terms,
                               (double)model->n_outputs, model->is_complex, (double)s->label};
    double *exponents = veche_alloc(call, n_powers, sizeof *exponents);
    for (int64_t i = 0; exponents && i < n_powers; i++)
        exponents[i] = (double)model->exponents[i];
    request.parts[SETTINGS] = (veche_part){settings, N_SETTINGS};
    request.parts[EXPONENTS] = (veche_part){exponents, n_powers};
    if (request.question == VECHE_ASK_TRIANGLE) {
        request.parts[SHIFT] = (veche_part){model->shift + s->basis * cols, cols};
        request.parts[SCALE] = (veche_part){model->scale + s->basis * q, q};
    }
    request.cols = cols;
    return veche_ask(call, s->blocks, &request);
}

/* The reply is the count, the least values, and the greatest ones negated. */
bool veche_ask_bounds(veche_call *call, veche_subset *s, double *bounds, int64_t *count) {
    const int64_t cols = s->x->cols;
    const double *reply = ask(call, s, (veche_request){VECHE_ASK_BOUNDS, 1, .n_least = 2 * cols});
    for (int64_t j = 0; reply && j < 2 * cols; j++)
        bounds[j] = j < cols ? reply[1 + j] : -reply[1 + j];
    *count = s->n_rows = reply ? (int64_t)reply[0] : 0;
    return reply != NULL;
}

bool veche_ask_triangle(veche_call *call, const veche_subset *s, veche_system *triangle) {
    const int64_t size = triangle->n_rows * veche_system_width(triangle);
    triangle->data = ask(call, s, (veche_request){VECHE_ASK_TRIANGLE, .n_sums = size});
    return triangle->data != NULL;
}

/* The other end of `ask`: the slab's rows of the cluster, in a model that has only its basis. */
static bool take_slab(veche_call *call, const veche_request *request, const veche_slab *slab,
                      veche_polynomials *model, veche_subset *s) {
    const veche_table_block *block = &slab->block;
    const double *settings = request->parts[SETTINGS].data;
    const veche_part powers = request->parts[EXPONENTS];
    int64_t *exponents = veche_alloc(call, powers.size, sizeof *exponents);
    for (int64_t i = 0; exponents && i < powers.size; i++)
        exponents[i] = (int64_t)powers.data[i];
    *model = (veche_polynomials){.n_clusters = (int64_t)settings[N_CLUSTERS],
                                 .n_terms = (int64_t)settings[N_TERMS],
                                 .n_inputs = powers.size / (int64_t)settings[N_TERMS],
                                 .n_outputs = (int64_t)settings[N_OUTPUTS],
                                 .is_complex = settings[IS_COMPLEX] != 0,
                                 .exponents = exponents,
                                 .shift = (double *)request->parts[SHIFT].data,
                                 .scale = (double *)request->parts[SCALE].data};
    if (!block->y.data || block->y.cols != veche_parts(model->is_complex) * model->n_outputs)
        return veche_invalid(call, "a block's y lacks the outputs of the model");
    *s = (veche_subset){.model = model, .x = &block->x, .y = &block->y, .n_rows = block->x.rows};
    veche_groups groups;
    if (!exponents || !veche_list_factors(call, model, &s->monomials) ||
        !veche_group_subset(call, s, block->labels, &groups))
        return false;
    if (settings[LABEL] >= 0)
        *s = veche_cluster_of(*s, groups, (int64_t)settings[LABEL]);
    s->basis = 0;
    return true;
}

bool veche_answer_bounds(veche_call *call, const veche_request *request, const veche_slab *slab,
                         double *reply) {
    veche_polynomials model;
    veche_subset s;
    int64_t count;
    if (!take_slab(call, request, slab, &model, &s) ||
        !veche_find_bounds(call, &s, reply + 1, &count))
        return false;
    reply[0] = (double)count;
    for (int64_t j = s.x->cols; j < 2 * s.x->cols; j++)
        reply[1 + j] = -reply[1 + j];
    return true;
}

static veche_system triangle_of(const veche_request *request, const double *reply) {
    const double *settings = request->parts[SETTINGS].data;
    const int64_t p = veche_parts(settings[IS_COMPLEX] != 0) * (int64_t)settings[N_TERMS];
    return (veche_system){(double *)reply, p + 1, p, (int64_t)settings[N_OUTPUTS], true};
}

bool veche_answer_triangle(veche_call *call, const veche_request *request, const veche_slab *slab,
                           double *reply) {
    veche_polynomials model;
    veche_subset s;
    if (!take_slab(call, request, slab, &model, &s))
        return false;
    const veche_equations equations = veche_equations_of(&s);
    const veche_system triangle = triangle_of(request, reply);
    return veche_reduce(call, &equations, &triangle);
}

bool veche_merge_triangle(veche_call *call, const veche_request *request, const double *later,
                          double *reply) {
    const veche_system other = triangle_of(request, later), triangle = triangle_of(request, reply);
    return veche_merge_triangles(call, &other, &triangle);
}
