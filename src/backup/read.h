/* Reads a backup file. All that it gives borrows from the file's bytes, which may be any. */
#ifndef LOD_BACKUP_READ_H
#define LOD_BACKUP_READ_H

#include "wire/request.h"

/* A result of backup.read. Its lists are in the arena. */
typedef struct backup_page {
    lod_text scene;
    uint64_t number, revision;
    bool is_last;
    const wire_value *entries, *changes; /* unchecked; either may be NULL */
} backup_page;

wire_reader backup_read_page; /* backup_page */

typedef struct backup_scene {
    lod_text name;
    uint64_t revision;
    lod_text pages;
} backup_scene;

typedef LOD_ARRAY(backup_scene) backup_scenes;

/* Checks the whole file, and lists its scenes in `scenes`, which starts empty and which the caller
 * frees. LOD_BAD_REQUEST if it is no backup, is of a later format, is cut short or is damaged. */
lod_status backup_read(lod_text file, backup_scenes *scenes, lod_error *error);

typedef struct backup_entry {
    unsigned kind; /* a wire_section, or WIRE_BACKUP_META */
    lod_text key;
    lod_text value; /* one MessagePack value, as in a scene document */
} backup_entry;

typedef lod_status backup_visitor(void *context, const backup_entry *entry, lod_error *error);

/* Visits what a listed scene held at its revision, by ascending kind. An error ends the visit. */
lod_status backup_visit(const backup_scene *scene, backup_visitor *visit, void *context,
                        lod_error *error);

#endif
