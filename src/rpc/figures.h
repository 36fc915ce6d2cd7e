/* Figures by scene and by token, for metrics. */
#ifndef LOD_RPC_FIGURES_H
#define LOD_RPC_FIGURES_H

#include "access/tokens.h"
#include "base/array.h"
#include "rpc/counters.h"

enum {
    LOD_MAX_FIGURE_ROWS = 100,
    LOD_MAX_FIGURE_COLUMNS = 8,
};

typedef struct lod_figure_row {
    lod_text name; /* borrowed until the loop goes on */
    uint64_t values[LOD_MAX_FIGURE_COLUMNS];
} lod_figure_row;

/* Free `rows` after use. */
typedef struct lod_figures {
    const char *subject; /* "scene" or "token" */
    const lod_counter_info *columns;
    size_t column_count;
    LOD_ARRAY(lod_figure_row) rows; /* those that have taken the most time, and then memory */
    size_t omitted;                 /* for want of room */
} lod_figures;

/* Each gathers what `asker` may see. False if memory ran out. */
typedef bool lod_figures_reader(const struct lod_sessions *sessions, const lod_token *asker,
                                lod_figures *figures);
lod_figures_reader lod_figures_by_scene, lod_figures_by_token;

#endif
