/* Bulk loading. While the index loads, new targets fill its leaves in the order in which they come,
 * and one sort at the end puts them along the curve. Until then the trees are valid, but their
 * bounds rule out little, so views are right and slow. */
#ifndef LOD_INDEX_LOAD_H
#define LOD_INDEX_LOAD_H

#include "index/index.h"

/* Does nothing unless the index is empty. */
static inline void lod_index_begin_load(lod_index *index)
{
    index->is_loading |= lod_index_tree_count(index) == 0;
}

/* lod_index_insert(), while loading. */
bool lod_index_append(lod_index *index, const lod_insertion *insertions, size_t count);

/* To a view, the loaded trees are then new ones. It needs memory only for leaves that views have
 * used, and without that the load goes on. */
void lod_index_end_load(lod_index *index, lod_meter *meter);

#endif
