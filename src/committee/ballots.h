/* A committee in the canonical form that every method works on.
 *
 * Each member's clusters are numbered by first appearance and the members are sorted, so that
 * nothing later can depend on the caller's order or names.
 */
#ifndef VECHE_COMMITTEE_BALLOTS_H
#define VECHE_COMMITTEE_BALLOTS_H

#include "core/call.h"
#include "veche/committee.h"

/* Codes and shares are followed by zeros, up to a multiple of this many rows. */
enum { VECHE_ROW_PADDING = 8 };

typedef struct {
    uint16_t *codes; /* per row: 0 to abstain, or its (likeliest) cluster, from 1 */
    double *shares;  /* NULL for a hard member; else per row and code, summing to 1 */
    int64_t n_clusters;
    double weight;
    bool abstains;
    int64_t first_line; /* a table has one line for each code of each voter */
    int64_t position;   /* among the caller's members */
} veche_voter;

typedef struct {
    veche_voter *voters; /* hard ones, then soft ones, then the members of weight 0 */
    int64_t n_hard, n_voters, n_members;
    int64_t n_rows;
    int64_t n_lines; /* of the voters, whose weights sum to 1 */
} veche_ballots;

static inline double veche_share(const veche_voter *voter, int64_t row, int64_t code) {
    return voter->shares ? voter->shares[row * (voter->n_clusters + 1) + code]
                         : voter->codes[row] == code;
}

bool veche_read_ballots(veche_call *call, const veche_committee *committee, veche_ballots *ballots);

/* Room for the codes of n_members voters, with the padding in place. */
bool veche_make_ballots(veche_call *call, int64_t n_members, int64_t n_rows,
                        veche_ballots *ballots);

/* Room for a voter's shares, all zero. */
double *veche_make_shares(veche_call *call, int64_t n_rows, int64_t n_clusters);

/* The ballots of some rows. Codes and lines keep their meaning. */
bool veche_select_rows(veche_call *call, const veche_ballots *ballots, const int64_t *rows,
                       int64_t count, veche_ballots *selected);

/* About `size` random rows and the first row of every cluster, or all rows if they are not many
 * more. Methods search on a sample, and then finish on all rows. */
bool veche_sample_rows(veche_call *call, const veche_ballots *ballots, int64_t size, uint64_t seed,
                       veche_ballots *sample);

static inline int64_t veche_search_size(int64_t n_clusters) {
    return 2000 + 32 * n_clusters;
}

/* Finds up to `most` of the heaviest voters that have n_clusters clusters, and returns how many. */
int64_t veche_find_references(const veche_ballots *ballots, int64_t n_clusters, int64_t most,
                              int64_t *found);

int64_t veche_most_clusters(const veche_ballots *ballots);

/* A voter's codes as labels. */
void veche_voter_labels(const veche_voter *voter, int64_t n_rows, int64_t *labels);

#endif
