/* What every route to a hierarchy produces, before the merges are ordered and numbered. */
#ifndef VECHE_HIERARCHY_MERGE_H
#define VECHE_HIERARCHY_MERGE_H

#include <stdint.h>

/* Joins the cluster that holds row a with the one that holds row b. Also a spanning tree's edge. */
typedef struct {
    int64_t a, b;
    double height;
} veche_merge;

#endif
