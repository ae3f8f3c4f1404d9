/* Muellner's generic algorithm (2011) and Prim's (1957), on a square matrix. */
#include <string.h>

#include "hierarchy/few.h"
#include "hierarchy/formulas.h"

enum { WORD_BITS = 64, PROMPT_RENEWALS = 4 };

/* A symmetric matrix, with infinity on the diagonal and from row and column n up to `width`. */
typedef struct {
    double *cells;
    int64_t width, stride;
} square;

INLINE double *row_of(square matrix, int64_t i) {
    return matrix.cells + i * matrix.stride;
}

INLINE vec places_from(int64_t first) {
    return (double)first + __builtin_convertvector(ivec_iota(), vec);
}

INLINE void mirror_tile(square matrix, int64_t i, int64_t j) {
    vec tile[LANES];
    UNROLL
    for (int64_t r = 0; r < LANES; r++)
        tile[r] = vec_load(row_of(matrix, i + r) + j);
    vec_transpose(tile);
    UNROLL
    for (int64_t r = 0; r < LANES; r++) {
        double *to = row_of(matrix, j + r) + i;
        vec_store(to, i == j ? vec_min(tile[r], vec_load(to)) : tile[r]);
    }
}

static square unfold(const veche_triangle *triangle, double *cells) {
    const int64_t n = triangle->n;
    const square matrix = {cells, veche_round_up(n, LANES), veche_square_stride(n)};
    for (int64_t i = 0; i < matrix.width; i++) {
        double *row = row_of(matrix, i);
        vec_store(row + i / LANES * LANES, vec_splat(INFINITY));
        vec_store(row + matrix.width - LANES, vec_splat(INFINITY));
        if (i < n - 1)
            memcpy(row + i + 1, veche_later(triangle, i), (size_t)(n - i - 1) * sizeof *row);
    }
    for (int64_t i = 0; i < matrix.width; i += LANES)
        for (int64_t j = i; j < matrix.width; j += LANES)
            mirror_tile(matrix, i, j);
    return matrix;
}

/* Infinity stands for the values of clusters that have been absorbed. */
INLINE vec load_present(const double *values, const double *sizes, int64_t k) {
    return vec_select(vec_load(sizes + k) > 0, vec_load(values + k), vec_splat(INFINITY));
}

INLINE double least_present(const double *values, const double *sizes, int64_t width) {
    vec least = vec_splat(INFINITY);
    for (int64_t k = 0; k < width; k += LANES)
        least = vec_min(load_present(values, sizes, k), least);
    return vec_least(least);
}

/* The first place whose value is at most `limit`, or -1. */
INLINE int64_t first_within(const double *values, const double *sizes, int64_t width,
                            double limit) {
    for (int64_t begin = 0; begin < width; begin += WORD_BITS) {
        uint64_t found = 0; /* one branch a word is mispredicted less than one a vector */
        for (int64_t k = begin; k < veche_min(begin + WORD_BITS, width); k += LANES)
            found |= (uint64_t)vec_at_most(load_present(values, sizes, k), vec_splat(limit))
                     << (k - begin);
        if (found)
            return begin + __builtin_ctzll(found);
    }
    return -1;
}

/* No cluster is nearer to k than bounds[k]; a bound is made exact only once it is the least. */
INLINE veche_merge closest_pair(square matrix, const double *sizes, double *bounds) {
    for (;;) {
        const double least = least_present(bounds, sizes, matrix.width);
        const int64_t a = veche_max(first_within(bounds, sizes, matrix.width, least), 0);
        const int64_t b = first_within(row_of(matrix, a), sizes, matrix.width, least);
        if (b >= 0)
            return (veche_merge){a, b, least};
        bounds[a] = least_present(row_of(matrix, a), sizes, matrix.width);
    }
}

INLINE void merge_pair(veche_forest *forest, square matrix, veche_merge pair, double *bounds) {
    const veche_linkage_options rule = *forest->options;
    const veche_traits traits = forest->traits;
    const cluster a = splat_cluster(veche_traits_from(traits, pair.a));
    const cluster b = splat_cluster(veche_traits_from(traits, pair.b));
    double *to_a = row_of(matrix, pair.a), *to_b = row_of(matrix, pair.b);
    vec least = vec_splat(INFINITY);
    uint64_t outdated[VECHE_FEW_OBJECTS / WORD_BITS] = {0}; /* bounds that a or b had set */
    for (int64_t k = 0; k < matrix.width; k += LANES) {
        const cluster other = load_cluster(traits, k);
        const vec ak = vec_load(to_a + k), bk = vec_load(to_b + k);
        const vec distances =
            vec_select((other.size > 0) & (vec_max(ak, bk) < INFINITY), /* nor a or b itself */
                       updated(rule.method, rule.beta, a, b, other, vec_splat(pair.height), ak, bk),
                       vec_splat(INFINITY));
        const vec bound = vec_load(bounds + k);
        const ivec lost = (vec_min(ak, bk) == bound) & (bound < distances) & (distances < INFINITY);
        outdated[(uint64_t)k / WORD_BITS] |= (uint64_t)mask_bits(lost) << (uint64_t)k % WORD_BITS;
        vec_store(to_b + k, distances);
        vec_store(bounds + k, vec_min(distances, bound));
        least = vec_min(distances, least);
    }
    bounds[pair.b] = vec_least(least);
    for (int64_t k = 0; k < matrix.width; k++)
        row_of(matrix, k)[pair.b] = to_b[k];
    veche_note_merge(forest, pair);
    /* Searches made together overlap in the CPU; but a hub outdates too many to renew them all. */
    for (int64_t word = 0, left = PROMPT_RENEWALS; word * WORD_BITS < matrix.width; word++)
        for (uint64_t bits = outdated[word]; bits && left > 0; bits &= bits - 1, left--) {
            const int64_t k = word * WORD_BITS + __builtin_ctzll(bits);
            bounds[k] = least_present(row_of(matrix, k), traits.size, matrix.width);
        }
}

static void merge_all(veche_forest *forest, double *cells) {
    const int64_t n = forest->matrix.n;
    const square matrix = unfold(&forest->matrix, cells);
    double *sizes = forest->traits.size;
    _Alignas(vec) double bounds[VECHE_FEW_OBJECTS];
    for (int64_t k = n; k < matrix.width; k++)
        sizes[k] = 0;
    for (int64_t k = 0; k < matrix.width; k += LANES) {
        vec least = vec_splat(INFINITY);
        for (int64_t i = 0; i < n; i++)
            least = vec_min(vec_load(row_of(matrix, i) + k), least);
        vec_store(bounds + k, least);
    }
    for (int64_t left = n; left > 1; left--)
        merge_pair(forest, matrix, closest_pair(matrix, sizes, bounds), bounds);
}

/* An edge (i, j), i < j, is coded as i * VECHE_FEW_OBJECTS + j: the lowest code wins a tie. */
static void span(const veche_triangle *triangle, double *cells, veche_merge *edges) {
    const square matrix = unfold(triangle, cells);
    const int64_t n_vectors = matrix.width / LANES;
    /* Each object's shortest edge to the tree. Once in it the length is NaN, which never wins. */
    vec lengths[VECHE_FEW_OBJECTS / LANES], codes[VECHE_FEW_OBJECTS / LANES];
    bool in_tree[VECHE_FEW_OBJECTS] = {false};
    for (int64_t v = 0; v < n_vectors; v++)
        lengths[v] = codes[v] = vec_splat(INFINITY);
    for (int64_t s = 0, newest = 0; s < triangle->n - 1; s++) {
        const vec from = vec_splat((double)newest);
        vec least = vec_splat(INFINITY), lowest = least;
        in_tree[newest] = true;
        for (int64_t v = 0; v < n_vectors; v++) {
            const vec to = places_from(v * LANES);
            const vec length = vec_load(row_of(matrix, newest) + v * LANES);
            const vec code = vec_min(from, to) * (double)VECHE_FEW_OBJECTS + vec_max(from, to);
            const ivec wins = (length < lengths[v]) | ((length == lengths[v]) & (code < codes[v]));
            codes[v] = vec_select(wins, code, codes[v]);
            lengths[v] =
                vec_select(to == from, vec_splat(NAN), vec_select(wins, length, lengths[v]));
            least = vec_select(lengths[v] < least, lengths[v], least);
        }
        const double height = vec_least(least);
        for (int64_t v = 0; v < n_vectors; v++)
            lowest =
                vec_min(vec_select(lengths[v] == height, codes[v], vec_splat(INFINITY)), lowest);
        const int64_t code = (int64_t)vec_least(lowest);
        edges[s] = (veche_merge){code / VECHE_FEW_OBJECTS, code % VECHE_FEW_OBJECTS, height};
        newest = in_tree[edges[s].a] ? edges[s].b : edges[s].a;
    }
}

const veche_few_kernels VECHE_KERNEL_TABLE(few) = {VECHE_FEW_OBJECTS / (LANES > 2 ? 1 : 2),
                                                   merge_all, span};
