/* A tied mixture's sweep in O(nkd) time, where the general one takes O(nkd^2).
 *
 * Take any origin, and let P be the inverse of the one covariance. A row z is at the squared
 * Mahalanobis distance z'Pz - 2 z'Pu + u'Pu from a mean u. The first term is the same for every
 * component, so the posteriors are those of plain squared distances to the points Pu, with other
 * biases. The first term's sum, and the scatter about the means, follow from the rows' scatter
 * about the origin, which is found once. Where that would cost digits, the general sweep is used.
 */
#include <string.h>

#include "cluster/soft/mixture.h"
#include "core/memory.h"
#include "linalg/product.h"
#include "linalg/vectors.h"

static const double MOST_CANCELLATION = 0x1p20;

/* The origin is the mean of the components as they start. */
static bool find_scatter(veche_call *call, veche_mixture_fit *fit) {
    const int64_t k = fit->soft.fit.k, d = fit->soft.fit.rows.cols;
    fit->origin = veche_alloc_zeroed(call, d, sizeof(double));
    if (!fit->origin)
        return false;
    for (int64_t c = 0; c < k; c++)
        veche_add_multiple(fit->origin, *veche_component_weight(fit, c),
                           veche_soft_record(&fit->soft, c), d);
    veche_soft whole = fit->soft;
    whole.masses = VECHE_BY_NEAREST;
    whole.model.geometry = (veche_geometry){.k = whole.fit.k = 1, .centers = fit->origin};
    whole.model.biases = NULL;
    const double *statistics = veche_soft_sweep(call, &whole);
    if (!statistics)
        return false;
    fit->scatter = veche_soft_moments(&whole, statistics, 0).squares;
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < i; j++)
            fit->scatter[j * d + i] = fit->scatter[i * d + j];
    return true;
}

/* The sum of z'Pz over the rows, which is the trace of W S W' for the whitener W. */
static double sum_whitened(veche_call *call, const veche_mixture_fit *fit) {
    const int64_t d = fit->soft.fit.rows.cols;
    double *negated = veche_alloc_zeroed(call, d * d, sizeof *negated), sum = 0;
    for (int64_t i = 0; negated && i < d && veche_poll(call, 0); i += VECHE_PRODUCT_ROWS) {
        const double *whitener = fit->soft.model.geometry.whiteners + i * d;
        const int64_t count = veche_min(VECHE_PRODUCT_ROWS, d - i);
        veche_product_kernels_float64()->subtract(
            &(veche_matrix_product){negated + i * d, whitener, fit->scatter, d, count, i + count,
                                    i + count, .lower = false});
        sum -= veche_dot(negated + i * d, whitener, count * d);
    }
    return sum;
}

/* Sets the points and their biases, and returns the greatest square that cancels in those. */
static double place_points(const veche_mixture_fit *fit, const double *means,
                           const veche_soft_model *plain) {
    const int64_t d = fit->soft.fit.rows.cols;
    const double *whitener = fit->soft.model.geometry.whiteners;
    double greatest = 0;
    for (int64_t c = 0; c < plain->geometry.k; c++) {
        double *point = plain->geometry.centers + c * d, whitened = 0;
        for (int64_t i = 0; i < d; i++) {
            const double coordinate = veche_dot(whitener + i * d, means + c * d, i + 1);
            veche_add_multiple(point, coordinate, whitener + i * d, i + 1);
            whitened += coordinate * coordinate;
        }
        const double squares = veche_dot(point, point, d);
        plain->biases[c] = fit->soft.model.biases[c] + (whitened - squares);
        greatest = whitened + squares <= greatest ? greatest : whitened + squares;
        veche_add_multiple(point, 1, fit->origin, d);
    }
    return greatest;
}

/* Only the pooled scatter matters, so the heaviest component is given all of it. */
static void restore_moments(const veche_mixture_fit *fit, const double *means,
                            const veche_soft *plain, const double *swept, double *statistics) {
    const int64_t k = plain->fit.k, d = plain->fit.rows.cols;
    int64_t heaviest = 0;
    for (int64_t c = 1; c < k; c++)
        if (*veche_soft_moments(plain, swept, c).mass >
            *veche_soft_moments(plain, swept, heaviest).mass)
            heaviest = c;
    double *scatter = veche_soft_moments(&fit->soft, statistics, heaviest).squares;
    memcpy(scatter, fit->scatter, (size_t)(d * d) * sizeof *scatter);
    for (int64_t c = 0; c < k; c++) {
        const veche_moments from = veche_soft_moments(plain, swept, c);
        const veche_moments to = veche_soft_moments(&fit->soft, statistics, c);
        const double *mean = means + c * d, *point = plain->model.geometry.centers + c * d;
        const double mass = *to.mass = *from.mass;
        for (int64_t i = 0; i < d; i++) {
            to.present[i] = mass;
            to.sums[i] = from.sums[i] + mass * (point[i] - veche_soft_record(&fit->soft, c)[i]);
            veche_add_multiple(scatter + i * d, -(to.sums[i] + mass * mean[i]), mean, i + 1);
            veche_add_multiple(scatter + i * d, -mean[i], to.sums, i + 1);
        }
    }
}

bool veche_sweep_tied(veche_call *call, void *state, double *statistics) {
    veche_mixture_fit *fit = state;
    const veche_soft *soft = &fit->soft;
    if (!fit->scatter && !find_scatter(call, fit))
        return false;
    const int64_t mark = veche_mark(call), k = soft->fit.k, d = soft->fit.rows.cols;
    const size_t bytes = (size_t)soft->method.n_statistics * sizeof *statistics;
    veche_soft plain = *soft;
    plain.order = VECHE_MEANS;
    plain.model.geometry =
        (veche_geometry){k, .centers = veche_alloc_zeroed(call, k * d, sizeof(double))};
    plain.model.biases = veche_alloc(call, k, sizeof(double));
    double *means = veche_alloc(call, k * d, sizeof *means), squares = 0;
    const double whitened = sum_whitened(call, fit);
    if (!means || call->status != VECHE_OK)
        return false;
    for (int64_t j = 0; j < d; j++) {
        squares += fit->scatter[j * d + j];
        for (int64_t c = 0; c < k; c++)
            means[c * d + j] = veche_soft_record(soft, c)[j] - fit->origin[j];
    }
    const double cancelled =
        place_points(fit, means, &plain.model) + (whitened + squares) / soft->fit.rows.total_weight;
    const bool accurate = cancelled <= MOST_CANCELLATION;
    const double *swept = veche_soft_sweep(call, accurate ? &plain : soft);
    if (!swept)
        return false;
    if (accurate) {
        memset(statistics, 0, bytes);
        statistics[0] = swept[0] + (whitened - squares) / 2;
        restore_moments(fit, means, &plain, swept, statistics);
    } else {
        memcpy(statistics, swept, bytes);
    }
    veche_release(call, mark);
    return true;
}
