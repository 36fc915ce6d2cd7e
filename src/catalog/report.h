/* The `edited` notifications for one edit or move, packed once for all of the scene's followers. */
#ifndef LOD_CATALOG_REPORT_H
#define LOD_CATALOG_REPORT_H

#include "wire/reply.h"

/* Set the scene's name and revision in `edited`, and zero the rest. */
typedef struct lod_report {
    wire_edited edited; /* the next notification */
    wire_buffer removed, changed;
    wire_buffer packed; /* those so far */
    bool is_too_long;
} lod_report;

void lod_report_removed(lod_report *report, lod_key key);
void lod_report_changed(lod_report *report, lod_key key);

/* Frees the report and returns its notifications, the last with `meta` unless that is empty. NULL
 * if memory ran out, or they would be no cheaper than reading the scene again. */
lod_blob *lod_report_finish(lod_report *report, lod_text meta);

#endif
