/* Labels and posteriors under a fitted one-dimensional mixture, in O(nk) time. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "committee/mixture_1d/fits.h"
#include "core/matrix.h"
#include "core/memory.h"

enum { BLOCK = 2048 };

static const double LOG_SQRT_2_PI = 0.9189385332046728;

bool veche_check_density(veche_call *call, const veche_density *density) {
    if (density->kind == VECHE_DENSITY_GAUSSIAN || density->kind == VECHE_DENSITY_UNIFORM)
        return true;
    if (density->kind != VECHE_DENSITY_CUSTOM)
        return veche_invalid(call, "the kind of density is %d, which is unknown", density->kind);
    if (!density->evaluate || !density->bounds || density->n_parameters < 1)
        return veche_invalid(call, "a custom density needs a function and bounds for a parameter");
    if (!veche_check_length(call, density->n_parameters, "bounds"))
        return false;
    for (int64_t j = 0; j < density->n_parameters; j++) {
        const double least = density->bounds[2 * j], greatest = density->bounds[2 * j + 1];
        if (!isfinite(least) || !isfinite(greatest) || least > greatest)
            return veche_invalid(
                call, "bounds[%" PRId64 "] is (%g, %g); give two finite numbers, the lower first",
                j, least, greatest);
    }
    return true;
}

bool veche_evaluate_density(veche_call *call, const veche_density *density,
                            const double *parameters, int64_t n_components, const double *x,
                            int64_t n, double *densities) {
    if (density->evaluate(density->data, parameters, n_components, x, n, densities) != 0) {
        veche_record(call, VECHE_CANCELLED, "cancelled by the density");
        return false;
    }
    for (int64_t i = 0; i < n_components * n; i++)
        if (!(densities[i] >= 0))
            return veche_invalid(
                call, "the density is %g at x = %g; it must be at least 0 within the bounds",
                densities[i], x[i % n]);
    return true;
}

int64_t veche_nearest_interval(const veche_mixture_1d_result *mixture, double x) {
    int64_t nearest = 0;
    double least = INFINITY;
    for (int64_t c = 0; c < mixture->n_components; c++) {
        const double *ends = mixture->parameters + 2 * c;
        const double outside = x < ends[0] ? ends[0] - x : x - ends[1];
        if (outside < least) {
            least = outside;
            nearest = c;
        }
    }
    return nearest;
}

/* The Gaussian that wins so far out that every density underflows: the widest, then the nearest. */
static int64_t heaviest_tail(const veche_mixture_1d_result *mixture, double x) {
    int64_t best = 0;
    for (int64_t c = 1; c < mixture->n_components; c++) {
        const double *own = mixture->parameters + 2 * c, *rival = mixture->parameters + 2 * best;
        if (own[1] == rival[1] ? (own[0] > rival[0]) == (x > own[0]) : own[1] > rival[1])
            best = c;
    }
    return best;
}

/* Writes ln(weight x density) for each component and value. */
static bool score(veche_call *call, const veche_density *density,
                  const veche_mixture_1d_result *mixture, const double *x, int64_t n,
                  double *scores) {
    if (density->kind == VECHE_DENSITY_CUSTOM &&
        !veche_evaluate_density(call, density, mixture->parameters, mixture->n_components, x, n,
                                scores))
        return false;
    for (int64_t c = 0; c < mixture->n_components; c++, scores += n) {
        const double log_weight = log(mixture->weights[c]);
        if (density->kind == VECHE_DENSITY_CUSTOM) {
            for (int64_t i = 0; i < n; i++)
                scores[i] = log_weight + log(fmin(scores[i], DBL_MAX));
        } else if (density->kind == VECHE_DENSITY_GAUSSIAN) {
            const double mean = mixture->parameters[2 * c];
            const double deviation = mixture->parameters[2 * c + 1];
            const double peak = log_weight - log(deviation) - LOG_SQRT_2_PI;
            for (int64_t i = 0; i < n; i++) {
                const double half_z = (x[i] / 2 - mean / 2) / deviation;
                scores[i] = peak - 2 * half_z * half_z;
            }
        } else {
            const double lower = mixture->parameters[2 * c], upper = mixture->parameters[2 * c + 1];
            const double height = log_weight - log(upper / 2 - lower / 2) - log(2);
            for (int64_t i = 0; i < n; i++)
                scores[i] = lower <= x[i] && x[i] <= upper ? height : -INFINITY;
        }
    }
    return true;
}

/* Turns one value's scores, which lie `stride` apart, into posteriors. Returns its label. */
static int64_t normalize(const double *scores, int64_t stride, int64_t k, double *posteriors,
                         double *objective) {
    int64_t best = 0;
    for (int64_t c = 1; c < k; c++)
        best = scores[c * stride] > scores[best * stride] ? c : best;
    const double greatest = scores[best * stride];
    *objective -= greatest;
    if (isinf(greatest))
        return -1;
    double total = 0;
    for (int64_t c = 0; c < k; c++)
        total += posteriors[c] = c == best ? 1 : exp(scores[c * stride] - greatest);
    for (int64_t c = 0; c < k; c++)
        posteriors[c] /= total;
    *objective -= log(total);
    return best;
}

bool veche_place_values(veche_call *call, const double *x, int64_t n, const veche_density *density,
                        const veche_mixture_1d_result *mixture, int64_t *labels,
                        double *memberships, double *objective) {
    const int64_t k = mixture->n_components, block = veche_min(n, BLOCK);
    double *known = veche_alloc(call, block, sizeof *known);
    double *scores = veche_alloc(call, veche_product(k, block), sizeof *scores);
    double *unwanted = veche_alloc(call, k, sizeof *unwanted);
    if (!unwanted)
        return false;
    *objective = 0;
    for (int64_t begin = 0; begin < n; begin += block) {
        const int64_t end = veche_min(begin + block, n);
        int64_t count = 0;
        for (int64_t i = begin; i < end; i++)
            if (!isnan(x[i]))
                known[count++] = x[i];
        if (!veche_poll(call, (double)begin / (double)n) ||
            (count > 0 && !score(call, density, mixture, known, count, scores)))
            return false;
        for (int64_t i = begin, at = 0; i < end; i++) {
            double *posteriors = memberships ? memberships + i * k : unwanted;
            int64_t label = -1;
            if (!isnan(x[i]))
                label = normalize(scores + at++, count, k, posteriors, objective);
            if (label < 0 && !isnan(x[i]) && density->kind != VECHE_DENSITY_CUSTOM) {
                label = density->kind == VECHE_DENSITY_UNIFORM
                            ? veche_nearest_interval(mixture, x[i])
                            : heaviest_tail(mixture, x[i]);
                for (int64_t c = 0; c < k; c++)
                    posteriors[c] = c == label;
            } else if (label < 0) {
                memcpy(posteriors, mixture->weights, (size_t)k * sizeof *posteriors);
            }
            if (labels)
                labels[i] = label;
        }
    }
    return true;
}

static bool check_mixture(veche_call *call, const veche_mixture_1d_result *mixture) {
    if (!veche_check_pointer(call, mixture, "mixture") ||
        !veche_check_pointer(call, mixture->weights, "weights") ||
        !veche_check_pointer(call, mixture->parameters, "parameters"))
        return false;
    if (mixture->n_components < 1)
        return veche_invalid(call, "the mixture has no components; fit it first");
    return veche_check_weights(call, mixture->weights, mixture->n_components, "weights");
}

veche_status veche_mixture_1d_predict(veche_context *context, const double *x, int64_t n,
                                      const veche_density *density,
                                      const veche_mixture_1d_result *mixture, int64_t *labels,
                                      double *memberships) {
    veche_call call = veche_begin(context);
    const veche_matrix column = {x, n, 1, VECHE_FLOAT64};
    double objective;
    if (veche_check_matrix(&call, &column, "x", VECHE_ALLOW_GAPS | VECHE_ALLOW_NO_ROWS, NULL) &&
        veche_check_pointer(&call, density, "density") && veche_check_density(&call, density) &&
        check_mixture(&call, mixture))
        veche_place_values(&call, x, n, density, mixture, labels, memberships, &objective);
    return veche_end(&call);
}
