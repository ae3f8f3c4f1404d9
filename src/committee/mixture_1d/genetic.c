/* A mixture of any density, fitted to a histogram by a genetic algorithm.
 *
 * The misfit is Hellinger's: the sum over bins of (sqrt(model share) - sqrt(observed share))^2.
 * Least squares on the shares would give up a small group for a closer fit to a large one, and the
 * likelihood would give up a component to any outlier.
 *
 * A genome holds, for each component, one gene per
 * parameter and one for the weight, all within [0, 1]. Components stay sorted by their first gene,
 * so that crossover blends like with like.
 *
 * A generation takes O(POPULATION k bins) time, whatever the number of rows.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "committee/mixture_1d/fits.h"
#include "core/memory.h"
#include "core/random.h"

enum { POPULATION = 40, GENERATIONS_PER_COMPONENT = 40, MOST_BINS = 100, NODES_PER_BIN = 4 };
enum { FEWEST_BINS = 12 };       /* fewer do not show how wide a component is */
enum { QUICK_COMPONENTS = 100 }; /* a generation of more is too long between polls */

static const double BLEND_REACH = 0.25; /* how far beyond its parents a child may lie */
static const double MUTATION_CHANCE = 0.2, MUTATION_SIZE = 0.1;
static const double LOG_WEIGHT_RANGE = 5;
static const double WIDTH_PRIOR = 4; /* its strength, beside that of the prior on weights */

typedef struct {
    int64_t n_bins;
    double *edges, *roots; /* of each bin's share of the rows */
    double narrowest;
} histogram;

typedef struct {
    double misfit;
    double *genes;
} individual;

typedef struct {
    veche_call *call;
    const veche_density *density;
    histogram bins;
    double prior; /* in units of the misfit, of which 4n times is about a chi-square */
    double log_least_width;
    int64_t k, n_parameters;
    veche_random random;
    double *weights, *parameters; /* of a generation's children */
    double *nodes, *densities;    /* where a custom density is evaluated, and its values there */
    double *below;                /* one mixture's distribution function at the edges */
} search;

/* The histogram. */

static void close_bin(histogram *bins, double edge, double share) {
    bins->narrowest = fmin(bins->narrowest, edge - bins->edges[bins->n_bins]);
    bins->roots[bins->n_bins] = sqrt(share);
    bins->edges[++bins->n_bins] = edge;
}

/* A bin ends once its share of the rows plus its share of the range is enough. Equal widths alone
 * would put a skewed variable, or one with an outlier, into a single bin. */
static bool make_histogram(veche_call *call, const veche_sample *sample, int64_t k,
                           histogram *bins) {
    const double n = veche_sample_size(sample), half_cell = sample->step / 2;
    const int64_t wanted =
        veche_max(3 * k, (int64_t)fmin(fmax(ceil(sqrt(n)), FEWEST_BINS), MOST_BINS));
    const double enough = 2 / (double)wanted;
    const int64_t room = veche_round_up(3 * wanted + 3, VECHE_EDGE_PADDING);
    *bins = (histogram){0, veche_alloc_zeroed(call, room, sizeof(double)),
                        veche_alloc(call, room, sizeof(double)), 1};
    if (!bins->roots)
        return false;
    bins->edges[0] = -half_cell;
    for (int64_t i = 0, first = 0; i < sample->n_distinct; i++) {
        const bool last = i + 1 == sample->n_distinct;
        const double end = sample->values[i] + half_cell;
        const double empty = last ? 0 : sample->values[i + 1] - half_cell - end;
        const double share = (sample->below[i + 1] - sample->below[first]) / n;
        if (empty > 2 * enough) {
            /* The bin reaches into the gap as far as its own values lie apart. */
            const double reach = (end - bins->edges[bins->n_bins]) / (double)(i + 1 - first);
            close_bin(bins, end + fmin(reach, empty) / 4, share);
            close_bin(bins, end + empty - fmin(reach, empty) / 4, 0);
        } else if (last || sample->n_distinct <= wanted ||
                   share + end + empty / 2 - bins->edges[bins->n_bins] >= enough) {
            close_bin(bins, end + empty / 2, share);
        } else {
            continue;
        }
        first = i + 1;
    }
    return true;
}

/* The position that lies a fraction of the way through the bins. */
static double position_at(const histogram *bins, double fraction) {
    const double place = fraction * (double)bins->n_bins;
    const int64_t bin = veche_min((int64_t)place, bins->n_bins - 1);
    return bins->edges[bin] + (place - (double)bin) * (bins->edges[bin + 1] - bins->edges[bin]);
}

/* From genes to misfit. */

static void decode(const search *s, const double *genes, double *weights, double *parameters) {
    const int64_t p = s->n_parameters;
    double total = 0;
    for (int64_t c = 0; c < s->k; c++, genes += p + 1, parameters += p) {
        total += weights[c] = exp(LOG_WEIGHT_RANGE * genes[p]);
        if (s->density->kind == VECHE_DENSITY_CUSTOM) {
            const double *bounds = s->density->bounds;
            for (int64_t j = 0; j < p; j++)
                parameters[j] = (1 - genes[j]) * bounds[2 * j] + genes[j] * bounds[2 * j + 1];
        } else {
            parameters[0] = position_at(&s->bins, genes[0]);
            parameters[1] = exp((1 - genes[1]) * s->log_least_width);
        }
    }
    for (int64_t c = 0; c < s->k; c++)
        weights[c] /= total;
}

/* The midpoint rule, on a custom density's values at the nodes. */
static void integrate(const search *s, const veche_sample *sample, int64_t child) {
    const int64_t n_bins = s->bins.n_bins;
    s->below[0] = 0;
    for (int64_t b = 0; b < n_bins; b++) {
        double sum = 0;
        for (int64_t c = child * s->k; c < (child + 1) * s->k; c++)
            for (int node = 0; node < NODES_PER_BIN; node++)
                sum += s->weights[c] * s->densities[(c * n_bins + b) * NODES_PER_BIN + node];
        const double width = (s->bins.edges[b + 1] - s->bins.edges[b]) * 2 * sample->half_range;
        s->below[b + 1] = s->below[b] + sum / NODES_PER_BIN * width;
    }
}

/* What a mixture puts outside the histogram counts as one more bin, which is empty. */
static double misfit_of(const histogram *bins, const double *below) {
    double misfit = fabs(1 - (below[bins->n_bins] - below[0]));
#pragma omp simd reduction(+ : misfit)
    for (int64_t b = 0; b < bins->n_bins; b++) {
        const double error = sqrt(fabs(below[b + 1] - below[b])) - bins->roots[b];
        misfit += error * error;
    }
    return isnan(misfit) ? INFINITY : misfit;
}

/* Zero for equal weights and widths. The fourth power lets widths differ by a factor of two, but
 * not one component shrink onto a tied value or spread over a tail. */
static double unevenness(const search *s, const double *genes, const double *weights) {
    const int64_t p = s->n_parameters;
    const double k = (double)s->k, log_first = log(k * weights[0]);
    const double log_range = s->density->kind == VECHE_DENSITY_CUSTOM ? 0 : s->log_least_width;
    const double *end = genes + s->k * (p + 1);
    double of_weights = 0, of_widths = 0, mean = 0;
    for (const double *own = genes; own < end; own += p + 1) {
        of_weights -= log_first + LOG_WEIGHT_RANGE * (own[p] - genes[p]);
        mean += own[1] / k;
    }
    for (const double *own = genes; own < end; own += p + 1) {
        const double log_ratio = log_range * (own[1] - mean);
        of_widths += log_ratio * log_ratio * log_ratio * log_ratio;
    }
    return of_weights + WIDTH_PRIOR * of_widths;
}

/* A custom density sees all the children at once, since each call may cost a trip to Python. */
static bool assess(const search *s, const veche_sample *sample, individual *children) {
    const int64_t k = s->k, genome_parameters = k * s->n_parameters;
    const veche_density_kind kind = s->density->kind;
    for (int64_t i = 0; i < POPULATION; i++)
        decode(s, children[i].genes, s->weights + i * k, s->parameters + i * genome_parameters);
    if (kind == VECHE_DENSITY_CUSTOM &&
        !veche_evaluate_density(s->call, s->density, s->parameters, POPULATION * k, s->nodes,
                                s->bins.n_bins * NODES_PER_BIN, s->densities))
        return false;
    for (int64_t i = 0; i < POPULATION; i++) {
        if (k > QUICK_COMPONENTS && !veche_poll(s->call, 0))
            return false;
        if (kind == VECHE_DENSITY_CUSTOM)
            integrate(s, sample, i);
        else
            veche_genetic_kernels_float64()->distribution(
                kind, s->weights + i * k, s->parameters + i * genome_parameters, k, s->bins.edges,
                s->bins.n_bins + 1, s->below);
        children[i].misfit = misfit_of(&s->bins, s->below) +
                             s->prior * unevenness(s, children[i].genes, s->weights + i * k);
    }
    return true;
}

/* Evolution. */

static void sort_components(const search *s, double *genes) {
    const int64_t size = s->n_parameters + 1;
    for (int64_t c = 1; c < s->k; c++)
        for (double *at = genes + c * size; at > genes && at[0] < at[-size]; at -= size)
            for (int64_t j = 0; j < size; j++) {
                const double gene = at[j];
                at[j] = at[j - size];
                at[j - size] = gene;
            }
}

/* Best first, and parents before children that only equal them. */
static void rank(individual *all, int64_t from, int64_t to) {
    for (int64_t i = from; i < to; i++) {
        const individual next = all[i];
        int64_t place = i;
        for (; place > 0 && next.misfit < all[place - 1].misfit; place--)
            all[place] = all[place - 1];
        all[place] = next;
    }
}

static double clamp(double gene) {
    return gene > 1 ? 1 : gene > 0 ? gene : 0;
}

/* Gives each component the mean and the weight of the bins nearest to it, and all of them one
 * random width from the pooled one up. From wholly random founders, evolution seldom finds a small
 * group. */
static void settle(const search *s, double *genes) {
    const histogram *bins = &s->bins;
    double pooled = 0;
    for (int64_t c = 0, b = 0; c < s->k; c++) {
        double *component = genes + 3 * c;
        const double center = position_at(bins, component[0]);
        const double border =
            c + 1 < s->k ? (center + position_at(bins, component[3])) / 2 : INFINITY;
        double share = 0, fractions = 0, sum = 0, squares = 0;
        for (; b < bins->n_bins && bins->edges[b] + bins->edges[b + 1] < 2 * border; b++) {
            const double own = bins->roots[b] * bins->roots[b];
            const double offset = (bins->edges[b] + bins->edges[b + 1]) / 2 - center;
            share += own;
            fractions += own * ((double)b + 0.5) / (double)bins->n_bins;
            sum += own * offset;
            squares += own * (offset * offset + pow(bins->edges[b + 1] - bins->edges[b], 2) / 12);
        }
        component[0] = share > 0 ? fractions / share : component[0];
        component[2] = clamp(1 + log(share) / LOG_WEIGHT_RANGE);
        pooled += share > 0 ? squares - sum * sum / share : 0;
    }
    const double width = sqrt(s->density->kind == VECHE_DENSITY_UNIFORM ? 3 * pooled : pooled);
    const double least = clamp(1 - log(width) / s->log_least_width);
    const double width_gene = least + (1 - least) * genes[1] * genes[1];
    for (int64_t c = 0; c < s->k; c++)
        genes[3 * c + 1] = width_gene;
}

static void found(search *s, double *genes) {
    for (int64_t j = 0; j < s->k * (s->n_parameters + 1); j++)
        genes[j] = veche_random_uniform(&s->random);
    sort_components(s, genes);
    if (s->density->kind != VECHE_DENSITY_CUSTOM)
        settle(s, genes);
}

/* The winner of a tournament of two. */
static const double *choose_parent(search *s, const individual *ranked) {
    const int64_t first = veche_random_below(&s->random, POPULATION);
    return ranked[veche_min(first, veche_random_below(&s->random, POPULATION))].genes;
}

/* Noise of unit variance, triangular on (-sqrt 6, sqrt 6). */
static double noise(veche_random *random) {
    const double first = veche_random_uniform(random);
    return (first - veche_random_uniform(random)) * sqrt(6);
}

static void breed(search *s, const individual *ranked, double mutation_size, double *child) {
    const double *mother = choose_parent(s, ranked), *father = choose_parent(s, ranked);
    const int64_t size = s->n_parameters + 1;
    for (int64_t c = 0; c < s->k; c++) {
        const double blend = veche_random_uniform(&s->random) * (1 + 2 * BLEND_REACH) - BLEND_REACH;
        for (int64_t j = c * size; j < (c + 1) * size; j++) {
            double gene = mother[j] + blend * (father[j] - mother[j]);
            if (veche_random_uniform(&s->random) < MUTATION_CHANCE)
                gene += mutation_size * noise(&s->random);
            child[j] = clamp(gene);
        }
    }
    sort_components(s, child);
}

static bool prepare(search *s, const veche_sample *sample) {
    veche_call *call = s->call;
    if (!make_histogram(call, sample, s->k, &s->bins))
        return false;
    s->log_least_width = log(s->bins.narrowest / sqrt(12));
    const int64_t n_bins = s->bins.n_bins, n_components = POPULATION * s->k;
    const int64_t n_nodes = s->density->kind == VECHE_DENSITY_CUSTOM ? n_bins * NODES_PER_BIN : 0;
    s->weights = veche_alloc(call, n_components, sizeof(double));
    s->parameters = veche_alloc(call, veche_product(n_components, s->n_parameters), sizeof(double));
    s->nodes = veche_alloc(call, n_nodes, sizeof(double));
    s->densities = veche_alloc(call, veche_product(n_components, n_nodes), sizeof(double));
    s->below = veche_alloc(call, n_bins + 1 + VECHE_EDGE_PADDING, sizeof(double));
    if (!s->below)
        return false;
    for (int64_t node = 0; node < n_nodes; node++) {
        const double fraction = ((double)node + 0.5) / (double)n_nodes;
        s->nodes[node] = veche_sample_unscale(sample, position_at(&s->bins, fraction));
    }
    return true;
}

bool veche_fit_genetic(veche_call *call, const veche_sample *sample,
                       const veche_mixture_1d_options *options, veche_mixture_1d_result *mixture) {
    search s = {.call = call,
                .density = &options->density,
                .prior = options->prior / (4 * veche_sample_size(sample)),
                .k = mixture->n_components,
                .n_parameters = veche_parameter_count(&options->density),
                .random = veche_random_stream(options->seed, 0)};
    const int64_t n_genes = veche_product(s.k, s.n_parameters + 1);
    double *genes = veche_alloc(call, n_genes, sizeof(double) * 2 * POPULATION);
    if (!prepare(&s, sample))
        return false;

    individual all[2 * POPULATION], *children = all + POPULATION;
    for (int64_t i = 0; i < 2 * (int64_t)POPULATION; i++)
        all[i].genes = genes + i * n_genes;
    for (int64_t i = 0; i < POPULATION; i++)
        found(&s, all[i].genes);
    if (!assess(&s, sample, all))
        return false;
    rank(all, 0, POPULATION);

    mixture->n_iter = options->max_iter > 0 ? options->max_iter : GENERATIONS_PER_COMPONENT * s.k;
    for (int64_t generation = 0; generation < mixture->n_iter; generation++) {
        const double done = (double)generation / (double)mixture->n_iter;
        for (int64_t i = 0; i < POPULATION; i++)
            breed(&s, all, MUTATION_SIZE * (1 - done), children[i].genes);
        if (!assess(&s, sample, children) || !veche_poll(call, done))
            return false;
        rank(all, POPULATION, 2 * (int64_t)POPULATION);
    }
    decode(&s, all[0].genes, mixture->weights, mixture->parameters);
    mixture->converged = true;
    return true;
}
