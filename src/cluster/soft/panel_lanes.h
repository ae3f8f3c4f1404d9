/* Reading a panel in vectors. For kernel files only. */
#ifndef VECHE_CLUSTER_SOFT_PANEL_LANES_H
#define VECHE_CLUSTER_SOFT_PANEL_LANES_H

#include "cluster/soft/panel.h"
#include "core/vector.h"

/* A tile of sums stays in registers, and has TILE clusters or columns on one side. */
enum { ROWS = VECHE_PANEL_ROWS, TILE = VECTOR_REGISTERS == 32 ? 4 : 3 };

INLINE ivec is_known(vec values) {
    return vec_abs(values) >= 0;
}

/* Column j of the LANES rows from `row` on. */
INLINE vec column_at(const veche_panel *panel, int64_t row, int64_t j) {
    return vec_load(panel->strips + row * panel->d + j * LANES);
}

#endif
