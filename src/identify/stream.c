/* Least squares on rows that arrive in parts. The state is the triangle of the rows so far: for p
 * columns it takes O(p^2) memory, and a row O(p^2) time. */
#include <string.h>

#include "core/memory.h"
#include "identify/problem.h"

static veche_system triangle_of(const veche_lstsq_stream *stream) {
    const int64_t n_unknowns = veche_parts(stream->is_complex) * stream->n_terms;
    return (veche_system){stream->state, n_unknowns + 1, n_unknowns, stream->n_targets, true};
}

int64_t veche_lstsq_stream_size(const veche_lstsq_stream *stream) {
    if (!stream || veche_min(stream->n_terms, stream->n_targets) < 0 ||
        veche_max(stream->n_terms, stream->n_targets) > INT32_MAX)
        return -1;
    const veche_system triangle = triangle_of(stream);
    return veche_product(triangle.n_rows, veche_system_width(&triangle));
}

static bool check_stream(veche_call *call, const veche_lstsq_stream *stream) {
    if (stream && !veche_check_length(call, stream->n_rows, "the stream"))
        return false;
    return (veche_lstsq_stream_size(stream) > 0 && stream->n_terms > 0 && stream->n_targets > 0 &&
            stream->state) ||
           veche_invalid(call, "a stream needs a state, and columns of both A and b");
}

static bool check_same_shape(veche_call *call, const veche_lstsq_stream *stream,
                             const veche_lstsq_stream *other) {
    return (stream->n_terms == other->n_terms && stream->n_targets == other->n_targets &&
            stream->is_complex == other->is_complex) ||
           veche_invalid(call, "the new rows' columns differ from the stream's");
}

/* Adds the stream's triangle to `part`, which then takes its place. */
static bool extend(veche_call *call, const veche_system *part, int64_t n_rows,
                   veche_lstsq_stream *stream) {
    const veche_system triangle = triangle_of(stream);
    if (!veche_merge_triangles(call, &triangle, part))
        return false;
    if (!veche_is_solvable(part))
        return veche_invalid(call, "a column's length is above 1e305; divide it by a constant");
    memcpy(stream->state, part->data, (size_t)veche_lstsq_stream_size(stream) * sizeof(double));
    stream->n_rows += n_rows;
    return true;
}

static bool add_rows(veche_call *call, const veche_problem *p, veche_lstsq_stream *stream) {
    const veche_equations equations = veche_problem_equations(p);
    const veche_lstsq_stream shape = {veche_problem_terms(p), veche_problem_targets(p),
                                      stream->is_complex, 0, NULL};
    if (!check_same_shape(call, stream, &shape))
        return false;
    const double *weights = p->options.weights;
    int64_t n_zeros = 0; /* a part, unlike a whole problem, may have no weight at all */
    while (weights && n_zeros < p->a.rows && weights[n_zeros] == 0)
        n_zeros++;
    if (n_zeros < p->a.rows && !veche_check_weights(call, weights, p->a.rows, "sample_weight"))
        return false;
    const veche_system part = veche_empty_triangle(call, p->a.cols, stream->n_targets);
    return part.data && veche_reduce(call, &equations, &part) &&
           veche_check_system(call, p, &part) && extend(call, &part, p->a.rows, stream);
}

veche_status veche_lstsq_add(veche_context *context, const veche_matrix *a, const veche_matrix *b,
                             const double *weights, veche_lstsq_stream *stream) {
    veche_call call = veche_begin(context);
    if (check_stream(&call, stream) &&
        veche_check_pair(&call, a, b, stream->is_complex, VECHE_ALLOW_NO_ROWS))
        add_rows(&call, &(veche_problem){*a, *b, {stream->is_complex, weights, 0, 0}}, stream);
    return veche_end(&call);
}

veche_status veche_lstsq_merge(veche_context *context, const veche_lstsq_stream *other,
                               veche_lstsq_stream *stream) {
    veche_call call = veche_begin(context);
    if (check_stream(&call, stream) && check_stream(&call, other) &&
        check_same_shape(&call, stream, other)) {
        const int64_t size = veche_lstsq_stream_size(other);
        veche_system part = triangle_of(other);
        part.data = veche_alloc(&call, size, sizeof(double));
        if (part.data) {
            memcpy(part.data, other->state, (size_t)size * sizeof(double));
            extend(&call, &part, other->n_rows, stream);
        }
    }
    return veche_end(&call);
}

veche_status veche_lstsq_solve(veche_context *context, const veche_lstsq_stream *stream,
                               double ridge, double rcond, const veche_lstsq_result *result) {
    veche_call call = veche_begin(context);
    const veche_lstsq_options options = {stream && stream->is_complex, NULL, ridge, rcond};
    if (check_stream(&call, stream) && veche_check_lstsq_options(&call, &options) &&
        veche_check_lstsq_result(&call, result)) {
        const veche_system triangle = triangle_of(stream);
        veche_solve_system(&call, NULL, &triangle, &options, stream->n_rows, result, 0);
    }
    return veche_end(&call);
}
