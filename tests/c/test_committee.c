#include "check.h"

enum { N = 6001, K = 3, N_MEMBERS = 15 };

static int16_t table[N][N_MEMBERS - 1];
static double soft[N][K], support[N], stability[N], linkage[N][4], shares[N][K];
static int64_t labels[N], runner_up[N];

/* Row i belongs to cluster i mod K. Members err on a few rows each, and all abstain on the last. */
static void make_members(veche_member *members) {
    uint64_t state = 1;
    for (int t = 0; t < N_MEMBERS - 1; t++) {
        for (int i = 0; i < N - 1; i++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            const bool may_err = (i / K + t) % 3 == 0;
            table[i][t] = (int16_t)((i + t + (may_err ? (int)(state >> 40) : 0)) % K);
            soft[i][i % K] = 0.8;
            soft[i][(i + 1) % K] = 0.2;
        }
        table[N - 1][t] = -1;
        members[t] =
            (veche_member){.labels = &table[0][t], .label_size = 2, .stride = N_MEMBERS - 1};
    }
    members[N_MEMBERS - 1] = (veche_member){.memberships = soft[0], .n_clusters = K};
}

int main(void) {
    veche_member members[N_MEMBERS];
    make_members(members);
    const veche_committee committee = {members, N_MEMBERS, N, NULL};
    veche_context context = veche_default_context();
    veche_consensus_options options = veche_default_consensus_options();
    double agreement[N_MEMBERS];
    veche_consensus_result result = {labels,    support,   runner_up,
                                     stability, agreement, .linkage = linkage[0]};

    for (int method = VECHE_CONSENSUS_AUTO; method <= VECHE_CONSENSUS_BIPARTITE; method++) {
        options.method = (veche_consensus_method)method;
        CHECK_OK(veche_consensus(&context, &committee, &options, &result));
        CHECK(result.n_clusters == K && labels[N - 1] == -1 && agreement[N_MEMBERS - 1] == 1);
        for (int i = 0; i < N - 1; i++)
            CHECK(labels[i] == i % K && support[i] > 0.5 && runner_up[i] != labels[i]);
    }
    CHECK_OK(veche_vote_shares(&context, &committee, labels, K, shares[0]));
    CHECK_NEAR(shares[4][1], support[4], 1e-15);
    CHECK_OK(veche_consensus(NULL, &committee, NULL, &(veche_consensus_result){.labels = labels}));

    int64_t aligned[4];
    CHECK_OK(veche_align(NULL, (int64_t[]){1, 1, 0, -1}, (int64_t[]){0, 0, 1, 1}, 4, aligned));
    CHECK(aligned[0] == 0 && aligned[2] == 1 && aligned[3] == -1);

    CHECK_REFUSED(context, veche_consensus(&context, NULL, NULL, &result), "null");
    CHECK_REFUSED(context, veche_consensus(&context, &committee, NULL, NULL), "null");
    members[2].labels = NULL;
    CHECK_REFUSED(context, veche_consensus(&context, &committee, NULL, &result), "member 2");
    return 0;
}
