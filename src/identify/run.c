/* Running fitted equations over a record. A step may read the one before it, so they are taken one
 * at a time. Each costs O(k q + t m) for k clusters, q inputs, t terms and m outputs. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "identify/polynomials.h"

enum { WORK_PER_POLL = 1 << 16 };

static const double FARTHEST = 1e12; /* in spreads; beyond it, all centers would seem as near */

typedef struct {
    const veche_equation *equation;
    veche_monomials monomials;
    int64_t parts;
    double *inputs, *scaled, *outputs;
} runner;

/* What the equations found at one step. */
typedef struct {
    bool is_outside, lacks, overflows, has_gap;
} findings;

static bool gather(const runner *r, const veche_steps *steps, int64_t step, const bool *is_target,
                   findings *found) {
    const veche_equation *e = r->equation;
    bool is_known = true;
    for (int64_t i = 0; i < e->polynomials.n_inputs; i++) {
        const int64_t lag = e->lags[i], column = e->columns[i];
        const double *grid = lag ? steps->past : steps->now;
        for (int64_t part = 0; part < r->parts; part++) {
            const double value = r->inputs[i * r->parts + part] =
                lag > step ? NAN
                           : grid[((step - lag) * steps->n_variables + column) * r->parts + part];
            is_known &= isfinite(value) != 0;
            found->lacks |= isnan(value) && (lag || !is_target[column]);
        }
    }
    return is_known;
}

static int64_t nearest_center(const runner *r) {
    const veche_equation *e = r->equation;
    const int64_t width = e->polynomials.n_inputs * r->parts;
    for (int64_t j = 0; j < width; j++) {
        const double scaled = (r->inputs[j] - e->mean[j]) / e->spread[j / r->parts];
        r->scaled[j] = scaled > FARTHEST ? FARTHEST : scaled < -FARTHEST ? -FARTHEST : scaled;
    }
    int64_t nearest = 0;
    double least = INFINITY;
    for (int64_t c = 0; c < e->polynomials.n_clusters; c++) {
        const double *center = e->centers + c * width;
        double distance = 0;
        for (int64_t j = 0; j < width; j++)
            distance += (r->scaled[j] - center[j]) * (r->scaled[j] - center[j]);
        nearest = distance < least ? c : nearest;
        least = distance < least ? distance : least;
    }
    return nearest;
}

static bool is_outside(const runner *r, int64_t cluster) {
    const int64_t width = r->equation->polynomials.n_inputs * r->parts;
    const double *low = r->equation->bounds + 2 * cluster * width, *high = low + width;
    bool outside = false;
    for (int64_t j = 0; j < width; j++)
        outside |= r->inputs[j] < low[j] || r->inputs[j] > high[j];
    return outside;
}

typedef struct {
    double re, im;
} number;

static inline number times(number a, const double *b, int64_t parts) {
    return parts == 1 ? (number){a.re * b[0], 0}
                      : (number){a.re * b[0] - a.im * b[1], a.re * b[1] + a.im * b[0]};
}

static inline void evaluate(const runner *r, int64_t cluster, int64_t parts) {
    const veche_polynomials *model = &r->equation->polynomials;
    const int64_t q = model->n_inputs, m = model->n_outputs;
    const int64_t *starts = r->monomials.starts, *factors = r->monomials.factors;
    for (int64_t j = 0; j < q * parts; j++)
        r->scaled[j] = (r->inputs[j] - model->shift[cluster * q * parts + j]) *
                       (1 / model->scale[cluster * q + j / parts]);
    for (int64_t o = 0; o < m; o++) {
        number sum = {0, 0};
        for (int64_t t = 0; t < model->n_terms; t++) {
            const double *coef = model->coef + ((cluster * model->n_terms + t) * m + o) * parts;
            number term = {coef[0], coef[parts - 1]};
            for (int64_t f = starts[t]; f < starts[t + 1]; f++)
                term = times(term, r->scaled + factors[f] * parts, parts);
            sum = (number){sum.re + term.re, sum.im + term.im};
        }
        r->outputs[o * parts + parts - 1] = sum.im;
        r->outputs[o * parts] = sum.re;
    }
}

static void take_step(const runner *r, const veche_steps *steps, int64_t step,
                      const bool *is_target, findings *found) {
    const veche_equation *e = r->equation;
    int64_t cluster = -1;
    if (gather(r, steps, step, is_target, found)) {
        cluster = e->polynomials.n_clusters > 1 ? nearest_center(r) : 0;
        found->is_outside |= is_outside(r, cluster);
    }
    bool is_evaluated = false;
    for (int64_t o = 0; o < e->polynomials.n_outputs; o++) {
        const int64_t cell = step * steps->n_variables + e->targets[o], last = r->parts - 1;
        double *value = steps->now + cell * r->parts;
        steps->clusters[cell] = cluster;
        if (cluster >= 0 && isunordered(value[0], value[last])) {
            if (!is_evaluated)
                last ? evaluate(r, cluster, 2) : evaluate(r, cluster, 1);
            is_evaluated = true;
            value[0] = r->outputs[o * r->parts];
            value[last] = r->outputs[o * r->parts + last];
            found->overflows |= isunordered(value[0], value[last]);
        }
        found->has_gap |= isunordered(value[0], value[last]);
    }
}

static veche_step_flag flag_of(findings found) {
    if (found.has_gap && (found.lacks || !found.overflows))
        return found.lacks ? VECHE_FLAG_MISSING : VECHE_FLAG_UNSOLVED;
    return found.is_outside ? VECHE_FLAG_EXTRAPOLATED : VECHE_FLAG_NONE;
}

static bool check_below(veche_call *call, const int64_t *values, int64_t count, int64_t bound,
                        const char *name) {
    for (int64_t i = 0; values && i < count; i++)
        if (values[i] < 0 || values[i] >= bound)
            return veche_invalid(call, "%s[%" PRId64 "] is %" PRId64 ", which is out of range",
                                 name, i, values[i]);
    return veche_check_pointer(call, values, name);
}

static bool start_runner(veche_call *call, const veche_equation *e, int64_t n_variables,
                         runner *r) {
    const veche_polynomials *model = &e->polynomials;
    *r = (runner){e, .parts = veche_parts(model->is_complex)};
    if (!veche_check_polynomials(call, model) || !veche_list_factors(call, model, &r->monomials) ||
        !check_below(call, e->columns, model->n_inputs, n_variables, "columns") ||
        !check_below(call, e->lags, model->n_inputs, INT64_MAX, "lags") ||
        !check_below(call, e->targets, model->n_outputs, n_variables, "targets"))
        return false;
    if (!e->mean || !e->spread || !e->centers || !e->bounds)
        return veche_invalid(call, "a field of an equation is a null pointer");
    r->inputs = veche_alloc(call, r->parts * model->n_inputs, sizeof(double));
    r->scaled = veche_alloc(call, r->parts * model->n_inputs, sizeof(double));
    r->outputs = veche_alloc(call, r->parts * model->n_outputs, sizeof(double));
    return r->outputs != NULL;
}

static bool check_steps(veche_call *call, const veche_steps *steps) {
    if (!steps || !steps->past || !steps->now || !steps->clusters || !steps->flags)
        return veche_invalid(call, "steps or one of its fields is a null pointer");
    return veche_check_length(call, steps->n_steps, "steps") &&
           veche_check_length(call, steps->n_variables, "a step") &&
           veche_check_length(call, veche_product(steps->n_steps, steps->n_variables), "steps");
}

static bool run(veche_call *call, const veche_equation *equations, int64_t n_equations,
                const veche_steps *steps) {
    runner *runners = veche_alloc(call, n_equations, sizeof *runners);
    bool *is_target = veche_alloc_zeroed(call, steps->n_variables, sizeof *is_target);
    if (!is_target)
        return false;
    for (int64_t e = 0; e < n_equations; e++) {
        if (!start_runner(call, equations + e, steps->n_variables, runners + e))
            return false;
        if (runners[e].parts != runners[0].parts)
            return veche_invalid(call, "the equations must all be real, or all complex");
        for (int64_t o = 0; o < equations[e].polynomials.n_outputs; o++)
            is_target[equations[e].targets[o]] = true;
    }
    memset(steps->clusters, -1, (size_t)(steps->n_steps * steps->n_variables) * sizeof(int64_t));
    for (int64_t step = 0, work = 0; step < steps->n_steps; step++) {
        findings found = {0};
        for (int64_t e = 0; e < n_equations; e++) {
            const veche_polynomials *model = &equations[e].polynomials;
            take_step(runners + e, steps, step, is_target, &found);
            work += model->n_terms * model->n_outputs + model->n_clusters * model->n_inputs;
        }
        steps->flags[step] = flag_of(found);
        if (work > WORK_PER_POLL && !veche_poll(call, (double)step / (double)steps->n_steps))
            return false;
        work %= WORK_PER_POLL + 1;
    }
    return true;
}

veche_status veche_run_equations(veche_context *context, const veche_equation *equations,
                                 int64_t n_equations, const veche_steps *steps) {
    veche_call call = veche_begin(context);
    if (veche_check_pointer(&call, equations, "equations") &&
        veche_check_length(&call, n_equations, "equations") && check_steps(&call, steps))
        run(&call, equations, n_equations, steps);
    return veche_end(&call);
}
