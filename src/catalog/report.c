#include "catalog/report.h"

#include "wire/frame.h"
#include "wire/scene.h"

enum {
    PART_SIZE = 1 << 20,
};

static void pack_part(lod_report *report)
{
    wire_edited *edited = &report->edited;
    edited->removed = wire_buffer_bytes(&report->removed);
    edited->roots = wire_buffer_bytes(&report->changed);
    wire_pack_edited(&report->packed, edited);
    report->packed.failed |= report->removed.failed || report->changed.failed;
    report->is_too_long |= report->packed.count > WIRE_MAX_MESSAGE_SIZE;
    report->removed.count = report->changed.count = edited->removed_count = edited->root_count = 0;
}

static void add(lod_report *report, wire_buffer *keys, size_t *count, lod_key key)
{
    if (report->removed.count + report->changed.count >= PART_SIZE) {
        pack_part(report);
    }
    if (!report->is_too_long) {
        wire_pack_key(keys, key);
        ++*count;
    }
}

void lod_report_removed(lod_report *report, lod_key key)
{
    add(report, &report->removed, &report->edited.removed_count, key);
}

void lod_report_changed(lod_report *report, lod_key key)
{
    add(report, &report->changed, &report->edited.root_count, key);
}

lod_blob *lod_report_finish(lod_report *report, lod_text meta)
{
    report->edited.meta = meta;
    pack_part(report);
    wire_buffer_free(&report->removed);
    wire_buffer_free(&report->changed);
    report->packed.failed |= report->is_too_long;
    return wire_buffer_share(&report->packed);
}
