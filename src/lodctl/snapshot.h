/* A copy of a daemon's scene, packed, to be written in a fixed order. */
#ifndef LOD_LODCTL_SNAPSHOT_H
#define LOD_LODCTL_SNAPSHOT_H

#include "document/writer.h"
#include "wire/scene.h"

#include <lod/client.h>

/* In a section's bytes: a name or a path, then its packed value. */
typedef struct ctl_entry {
    size_t offset;
    uint32_t name_size, value_size;
} ctl_entry;

typedef struct ctl_section {
    wire_buffer bytes;
    LOD_ARRAY(ctl_entry) entries;
} ctl_section;

/* All zero is an empty one. */
typedef struct ctl_snapshot {
    wire_buffer meta;
    ctl_section sections[WIRE_SECTIONS];
} ctl_snapshot;

/* Of two entries with one name, the later counts. False if memory ran out. */
bool ctl_snapshot_add(ctl_snapshot *snapshot, const lod_edit *page);

/* Writes a scene document, with each section sorted by name. */
lod_status ctl_snapshot_write(ctl_snapshot *snapshot, FILE *file, document_format format,
                              bool shows_progress, lod_error *error);

/* Leaves it empty. */
void ctl_snapshot_free(ctl_snapshot *snapshot);

#endif
