/* A least-squares problem in the caller's matrices: what whole problems and streams share.
 *
 * Values are not checked in a pass of their own, which would double the time of a narrow problem:
 * a bad one spoils the triangle, and only then is it looked for. */
#ifndef VECHE_IDENTIFY_PROBLEM_H
#define VECHE_IDENTIFY_PROBLEM_H

#include "linalg/solve.h"
#include "veche/least_squares.h"

typedef struct {
    veche_matrix a, b; /* b has no columns for a pseudoinverse */
    veche_lstsq_options options;
} veche_problem;

static inline int64_t veche_problem_terms(const veche_problem *p) {
    return p->a.cols / veche_parts(p->options.is_complex);
}

static inline int64_t veche_problem_targets(const veche_problem *p) {
    return p->b.cols / veche_parts(p->options.is_complex);
}

veche_equations veche_problem_equations(const veche_problem *p);

/* Fails if the system is spoiled, and names the value of A or b that did it. */
bool veche_check_system(veche_call *call, const veche_problem *p, const veche_system *system);

veche_solve_options veche_lstsq_settings(const veche_lstsq_options *options, int64_t n_rows,
                                         int64_t n_cols);

/* `equations` are those that the system came from, or NULL if they are gone. */
bool veche_solve_system(veche_call *call, const veche_equations *equations,
                        const veche_system *system, const veche_lstsq_options *options,
                        int64_t n_rows, const veche_lstsq_result *result, int64_t index);

bool veche_check_columns(veche_call *call, const veche_matrix *x, const char *name, bool is_complex,
                         int flags);

bool veche_check_pair(veche_call *call, const veche_matrix *a, const veche_matrix *b,
                      bool is_complex, int flags);

bool veche_check_lstsq_options(veche_call *call, const veche_lstsq_options *options);

bool veche_check_lstsq_result(veche_call *call, const veche_lstsq_result *result);

#endif
