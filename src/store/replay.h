/* Applies a log's records to a scene, in order. */
#ifndef LOD_STORE_REPLAY_H
#define LOD_STORE_REPLAY_H

#include "store/record.h"

/* A move whose last record is still to come. All zero is ready for a log's first record. */
typedef struct store_replay {
    LOD_ARRAY(lod_key) keys; /* retained */
    LOD_ARRAY(lod_transform) transforms;
    lod_reader *reader;
} store_replay;

/* `record` may be any bytes. LOD_UNAVAILABLE means that memory ran out. */
lod_status store_replay_record(store_replay *replay, lod_scene *scene, lod_text record,
                               store_contents *contents, lod_error *error);

void store_replay_close(store_replay *replay);

#endif
