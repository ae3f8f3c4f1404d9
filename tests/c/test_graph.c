#include "check.h"

enum { N = 90, ROOM = 2 * N * VECHE_SPECTRAL_NEIGHBORS };

static void test_density_peaks(veche_context *context, const veche_matrix *x) {
    int64_t labels[N];
    double masses[N], weights[N];
    veche_peaks_result result = {.labels = labels, .masses = masses};
    veche_graph_options options = veche_default_graph_options(3);
    for (int i = 0; i < N; i++)
        weights[i] = i % 7;
    options.sample_weight = weights;
    CHECK_OK(veche_density_peaks(context, x, &options, &result));
    CHECK(result.n_peaks >= 3 && isinf(masses[1]));
    for (int i = 0; i < N; i++)
        CHECK(labels[i] == i % 3);

    options.sample_weight = result.masses = NULL;
    for (options.n_clusters = 1; options.n_clusters <= N; options.n_clusters++) {
        CHECK_OK(veche_density_peaks(NULL, x, &options, &result));
        CHECK(result.n_clusters == options.n_clusters);
    }
    CHECK_REFUSED(*context, veche_density_peaks(context, x, &options, &result), "n_clusters");
    CHECK_REFUSED(*context, veche_density_peaks(context, x, NULL, &result), "null");
}

static void test_affinities(veche_context *context, const veche_matrix *x) {
    static int64_t node_of_row[N], piece[N], level[N], starts[N + 1], columns[ROOM];
    static double weights[N], roots[N], values[ROOM], dense[N][N];
    veche_affinities graph = {node_of_row, piece,   level,  weights, roots,
                              starts,      columns, values, 0,       0};
    veche_graph_options options = veche_default_graph_options(4);
    CHECK_OK(veche_spectral_affinities(context, x, &options, &graph));
    CHECK(graph.n_nodes == N && graph.n_pieces == 3);
    for (int i = 0; i < N; i++)
        for (int64_t at = starts[i]; at < starts[i + 1]; at++)
            dense[i][columns[at]] = values[at];
    for (int i = 0; i < N; i++) {
        CHECK(piece[node_of_row[i]] == i % 3);
        for (int j = 0; j < N; j++)
            CHECK(dense[i][j] == dense[j][i] && (dense[i][j] == 0 || piece[i] == piece[j]));
    }
    options.gamma = NAN;
    CHECK_REFUSED(*context, veche_spectral_affinities(context, x, &options, &graph), "gamma");
    CHECK_REFUSED(*context, veche_spectral_affinities(context, x, &options, NULL), "null");
}

int main(void) {
    double *rows = make_groups(N, 2, 3);
    const veche_matrix x = {rows, N, 2, VECHE_FLOAT64};
    veche_context context = veche_default_context();
    test_density_peaks(&context, &x);
    test_affinities(&context, &x);
    free(rows);
    return 0;
}
