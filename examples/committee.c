/* Clustering by committee: several runs of k-means and a cut of Ward's hierarchy vote.
 *
 *     cc committee.c $(pkg-config --cflags --libs veche) && ./a.out
 */
#include <stdio.h>
#include <stdlib.h>
#include <veche.h>

enum { N_ROWS = 300, N_CLUSTERS = 3, N_RESTARTS = 4, N_MEMBERS = N_RESTARTS + 1 };

static veche_context context;

static void check(veche_status status) {
    if (status == VECHE_OK)
        return;
    fprintf(stderr, "%s: %s\n", veche_status_name(status), context.message);
    exit(1);
}

/* Three squares of points in a row, which overlap a little. */
static void make_points(double points[][2]) {
    uint32_t state = 1;
    for (int i = 0; i < N_ROWS; i++)
        for (int j = 0; j < 2; j++) {
            state = state * 1664525 + 1013904223;
            points[i][j] = state * 0x1p-32 + (j == 0 ? 0.95 * (i % N_CLUSTERS) : 0);
        }
}

int main(void) {
    static double points[N_ROWS][2], tree[N_ROWS - 1][4], support[N_ROWS];
    static int64_t votes[N_MEMBERS][N_ROWS], labels[N_ROWS];
    make_points(points);
    const veche_matrix x = {points, N_ROWS, 2, VECHE_FLOAT64};

    veche_fit_options kmeans = veche_default_fit_options(N_CLUSTERS);
    for (int t = 0; t < N_RESTARTS; t++) {
        veche_fit_result fit = {.labels = votes[t]};
        kmeans.seed = (uint64_t)t;
        check(veche_kmeans(&context, &x, VECHE_EUCLIDEAN, &kmeans, &fit));
    }
    const veche_linkage_options ward = veche_default_linkage_options(VECHE_LINKAGE_WARD);
    check(veche_linkage(&context, &(veche_objects){.values = x}, &ward, tree[0]));
    check(veche_cut(&context, tree[0], N_ROWS, N_CLUSTERS, votes[N_RESTARTS]));

    veche_member members[N_MEMBERS];
    for (int t = 0; t < N_MEMBERS; t++)
        members[t] = (veche_member){.labels = votes[t]};
    const veche_committee committee = {members, N_MEMBERS, N_ROWS, NULL};
    veche_consensus_options options = veche_default_consensus_options();
    options.n_clusters = N_CLUSTERS;
    double stability[N_CLUSTERS];
    veche_consensus_result result = {.labels = labels, .support = support, .stability = stability};
    check(veche_consensus(&context, &committee, &options, &result));

    for (int c = 0; c < result.n_clusters; c++) {
        int size = 0, doubtful = 0;
        for (int i = 0; i < N_ROWS; i++) {
            size += labels[i] == c;
            doubtful += labels[i] == c && support[i] < 0.9;
        }
        printf("cluster %d: %d rows, %d in doubt, stability %.2f\n", c, size, doubtful,
               stability[c]);
    }
    return 0;
}
