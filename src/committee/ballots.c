#include "committee/ballots.h"

#include <string.h>

#include "core/memory.h"
#include "core/random.h"

enum { CODES_PER_CACHE_LINE = 32 };

bool veche_make_ballots(veche_call *call, int64_t n_members, int64_t n_rows,
                        veche_ballots *ballots) {
    /* An odd number of cache lines keeps the voters' codes for one row in different cache sets. */
    const int64_t stride =
        (veche_ceil_div(n_rows, CODES_PER_CACHE_LINE) | 1) * CODES_PER_CACHE_LINE;
    veche_voter *voters = veche_alloc(call, n_members, sizeof *voters);
    uint16_t *codes = veche_alloc(call, veche_product(n_members, stride), sizeof *codes);
    if (!codes)
        return false;
    for (int64_t t = 0; t < n_members; t++) {
        voters[t] = (veche_voter){.codes = codes + t * stride, .position = t};
        memset(voters[t].codes + n_rows, 0, (size_t)(stride - n_rows) * sizeof *codes);
    }
    *ballots = (veche_ballots){.voters = voters, .n_members = n_members, .n_rows = n_rows};
    return true;
}

double *veche_make_shares(veche_call *call, int64_t n_rows, int64_t n_clusters) {
    const int64_t count = veche_product(veche_round_up(n_rows, VECHE_ROW_PADDING), n_clusters + 1);
    return veche_alloc_zeroed(call, count, sizeof(double));
}

bool veche_select_rows(veche_call *call, const veche_ballots *ballots, const int64_t *rows,
                       int64_t count, veche_ballots *selected) {
    veche_ballots room;
    if (!veche_make_ballots(call, ballots->n_members, count, &room))
        return false;
    for (int64_t t = 0; t < ballots->n_members; t++) {
        const veche_voter from = ballots->voters[t];
        uint16_t *codes = room.voters[t].codes;
        double *shares = from.shares ? veche_make_shares(call, count, from.n_clusters) : NULL;
        if (!veche_poll(call, 0))
            return false;
        const int64_t n_codes = from.n_clusters + 1;
        for (int64_t i = 0; i < count; i++)
            codes[i] = from.codes[rows[i]];
        for (int64_t i = 0; shares && i < count; i++)
            memcpy(shares + i * n_codes, from.shares + rows[i] * n_codes,
                   (size_t)n_codes * sizeof *shares);
        room.voters[t] = from;
        room.voters[t].codes = codes;
        room.voters[t].shares = shares;
    }
    *selected = *ballots;
    selected->voters = room.voters;
    selected->n_rows = count;
    return true;
}

bool veche_sample_rows(veche_call *call, const veche_ballots *ballots, int64_t size, uint64_t seed,
                       veche_ballots *sample) {
    const int64_t n = ballots->n_rows;
    *sample = *ballots;
    if (n <= 2 * size)
        return true;
    bool *chosen = veche_alloc_zeroed(call, n, sizeof *chosen);
    int64_t *rows = veche_alloc(call, size + ballots->n_lines, sizeof *rows);
    if (!rows)
        return false;
    veche_random random = veche_random_stream(seed, 0);
    for (int64_t draw = 0; draw < size; draw++)
        chosen[veche_random_below(&random, n)] = true;
    for (int64_t t = 0; t < ballots->n_voters; t++) {
        const veche_voter *voter = &ballots->voters[t];
        for (int64_t i = 0, last = 0; i < n && last < voter->n_clusters; i++)
            if (voter->codes[i] > last) {
                last = voter->codes[i];
                chosen[i] = true;
            }
    }
    int64_t count = 0;
    for (int64_t i = 0; i < n; i++)
        if (chosen[i])
            rows[count++] = i;
    return veche_select_rows(call, ballots, rows, count, sample);
}

int64_t veche_find_references(const veche_ballots *ballots, int64_t n_clusters, int64_t most,
                              int64_t *found) {
    const veche_voter *voters = ballots->voters;
    int64_t count = 0;
    /* The hard voters and the soft ones are each in falling order of weight. */
    for (int64_t hard = 0, soft = ballots->n_hard; count < most;) {
        const bool hard_left = hard < ballots->n_hard, soft_left = soft < ballots->n_voters;
        if (!hard_left && !soft_left)
            break;
        const bool take_hard =
            !soft_left || (hard_left && voters[hard].weight >= voters[soft].weight);
        const int64_t t = take_hard ? hard++ : soft++;
        if (voters[t].n_clusters == n_clusters)
            found[count++] = t;
    }
    return count;
}

int64_t veche_most_clusters(const veche_ballots *ballots) {
    int64_t most = 0;
    for (int64_t t = 0; t < ballots->n_voters; t++)
        most = veche_max(most, ballots->voters[t].n_clusters);
    return most;
}

void veche_voter_labels(const veche_voter *voter, int64_t n_rows, int64_t *labels) {
    for (int64_t i = 0; i < n_rows; i++)
        labels[i] = voter->codes[i] - 1;
}
