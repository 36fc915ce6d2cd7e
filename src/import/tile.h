/* A tileset as one tree, with its external tilesets and subtrees read in. tileset.c and implicit.c
 * build it, and tile_roots.c turns it into roots. */
#ifndef LOD_IMPORT_TILE_H
#define LOD_IMPORT_TILE_H

#include "import/buffer.h"
#include "import/volume.h"

/* All is in world units. */
typedef struct import_tile {
    import_volume volume;
    const import_volume *request; /* the eye must be inside it; may be NULL */
    double error;
    lod_uris contents; /* without the tilesets among them */
    lod_text data;     /* of its root: where they lie, unless that is as for the top tile */
    struct import_tile *first_child, *next;
    bool adds;       /* its children do not replace it */
    bool links;      /* it has a tileset as content, so its children are always entered */
    bool is_subtree; /* it is the top of a subtree file, which is entered likewise */
    bool is_cut;     /* by the depth or the area: what lies below was not read */
} import_tile;

/* The tilesets that lead to a tile, innermost first. */
typedef struct import_chain {
    lod_text uri;
    const struct import_chain *outer;
} import_chain;

/* What a tile takes from those above it. */
typedef struct import_scope {
    import_source *source;
    wire_arena *tiles;
    import_part *part;
    const import_chain *chain;
    lod_transform transform;
    double error;  /* before the transform's scale; NaN if nothing has given one */
    lod_text data; /* for the tiles that have this transform */
    bool adds;
    bool replaces;  /* content above is hidden while this is shown */
    size_t depth;   /* as the option counts it: not through links */
    size_t nesting; /* as the limit counts it */
} import_scope;

/* Reads the tileset that `part` holds, and all that it names. The edit lies in the source's arena.
 */
lod_status import_tileset(import_source *source, import_part *part, lod_edit *edit,
                          lod_error *error);

/* Packs the key `content_transform` and its value. */
void import_put_content_transform(wire_buffer *out, const lod_transform *transform);

/* Makes a tile with the scope's error and refinement. NULL after an error. */
import_tile *import_begin_tile(const import_scope *scope, const import_bounds *bounds,
                               lod_error *error);

/* Gives a tile its contents, which are written in the scope's part. It reads the tilesets among
 * them as its first children, unless that cuts it. `*below` gets the scope of its children. */
lod_status import_fill_tile(const import_scope *scope, const lod_text *references, size_t count,
                            import_tile *tile, import_scope *below, lod_error *error);

/* Where the next of a list of siblings goes. */
import_tile **import_list_end(import_tile **link);

/* Reads the tree that a tile's `implicitTiling` describes. `templates` name its contents. */
lod_status import_implicit(const import_scope *scope, const wire_value *tiling,
                           const import_bounds *bounds, const lod_text *templates, size_t count,
                           import_tile **top, lod_error *error);

/* Nothing is drawn where `tileset_error`, which may be infinite, is small enough on screen. */
lod_status import_tile_roots(wire_arena *arena, const import_tile *top, double tileset_error,
                             lod_edit *edit, lod_error *error);

#endif
