/* Splits one node of a k-d tree. The cut halves the box's widest side, which keeps boxes plump and
 * tends to fall between groups; if that is too lopsided, it is at the median of a sample. */
#include "core/vector.h"
#include "distance/kd_tree.h"

enum { SAMPLE = 15 };

static void find_range(const real *values, int64_t n, real *range) {
    vec least = vec_load_first(values + n / LANES * LANES, n % LANES, values[0]), greatest = least;
    for (int64_t i = 0; i + LANES <= n; i += LANES) {
        least = vec_min(least, vec_load(values + i));
        greatest = vec_max(greatest, vec_load(values + i));
    }
    range[0] = vec_least(least);
    range[1] = vec_greatest(greatest);
}

/* How many values lie below a cut, and how many at it or below. */
typedef struct {
    real value;
    int32_t below, through;
} cut;

static cut cut_at(const real *values, int64_t n, real value) {
    const vec tail = vec_load_first(values + n / LANES * LANES, n % LANES, NAN);
    ivec below = tail < value, through = tail <= value;
    for (int64_t i = 0; i + LANES <= n; i += LANES) {
        below += vec_load(values + i) < value;
        through += vec_load(values + i) <= value;
    }
    cut counted = {.value = value};
    for (int lane = 0; lane < LANES; lane++) {
        counted.below -= (int32_t)below[lane];
        counted.through -= (int32_t)through[lane];
    }
    return counted;
}

/* Steps of the golden ratio spread the sample evenly, and match no period of the data. */
static real sample_median(const real *values, int64_t n) {
    real sample[SAMPLE], median = values[0];
    for (uint32_t i = 0; i < SAMPLE; i++)
        sample[i] = values[(uint64_t)(i * 0x9e3779b9U) * (uint64_t)n >> 32];
    for (int i = 0; i < SAMPLE; i++) {
        int rank = 0;
        for (int other = 0; other < SAMPLE; other++)
            rank += (sample[other] < sample[i]) | ((sample[other] == sample[i]) & (other < i));
        median = rank == SAMPLE / 2 ? sample[i] : median;
    }
    return median;
}

/* Where each value goes in a stable partition into those below, at and above the cut. */
static void find_places(const real *values, int64_t n, cut at, int32_t *places) {
    int32_t next_below = 0, next_at = at.below, next_above = at.through;
    for (int64_t i = 0; i < n; i++) {
        const int32_t below = values[i]<at.value, above = values[i]> at.value;
        const int32_t equal = 1 - below - above;
        places[i] = (next_below & -below) | (next_at & -equal) | (next_above & -above);
        next_below += below;
        next_at += equal;
        next_above += above;
    }
}

INLINE void move_to_places(void *items, size_t size, int64_t n, const int32_t *places,
                           char *spare) {
    for (int64_t i = 0; i < n; i++)
        memcpy(spare + (size_t)places[i] * size, (char *)items + (size_t)i * size, size);
    memcpy(items, spare, (size_t)n * size);
}

static int32_t split(const veche_kd_tree *tree, int64_t index, void *spare, int32_t *places) {
    veche_kd_node *node = &tree->nodes[index];
    const int64_t n = node->end - node->begin, d = tree->d;
    real *columns = (real *)tree->columns + node->begin, *box = (real *)tree->boxes + index * 2 * d;
    int64_t widest = 0;
    double greatest_width = 0;
    for (int64_t j = 0; j < d; j++) {
        find_range(columns + j * tree->stride, n, box + 2 * j);
        const double width = (box[2 * j + 1] - box[2 * j]) * (tree->stretch ? tree->stretch[j] : 1);
        widest = width > greatest_width ? j : widest;
        greatest_width = width > greatest_width ? width : greatest_width;
    }
    node->all_equal = greatest_width == 0;
    if (n <= tree->leaf_size || node->all_equal)
        return 0;

    const real *values = columns + widest * tree->stride;
    const int64_t fewest = veche_max(veche_ceil_div(n, 8), tree->leaf_size / 4);
    cut at = cut_at(values, n, box[2 * widest] / 2 + box[2 * widest + 1] / 2);
    if (at.through < fewest || at.below > n - fewest)
        at = cut_at(values, n, sample_median(values, n));

    places += node->begin;
    char *own_spare = (char *)((real *)spare + node->begin);
    find_places(values, n, at, places);
    for (int64_t j = 0; j < d; j++)
        move_to_places(columns + j * tree->stride, sizeof(real), n, places, own_spare);
    move_to_places(tree->rows + node->begin, sizeof *tree->rows, n, places, own_spare);

    /* Equal values stay together unless that starves a child. Any split is valid: boxes follow. */
    const int64_t preferred = at.below > n - at.through ? at.below : at.through;
    return (int32_t)veche_min(veche_max(preferred, fewest), n - fewest);
}

const veche_kd_tree_kernels VECHE_KERNEL_TABLE(kd_tree) = {split};
