#include "lodctl/snapshot.h"

#include "base/prefetch.h"
#include "lodctl/output.h"
#include "lodctl/sort.h"

enum {
    PROGRESS_INTERVAL = 10000,
    LOOK_AHEAD = 4, /* entries */
};

static bool add_entry(ctl_section *section, wire_entry given)
{
    ctl_entry entry = {section->bytes.count, (uint32_t)given.name.size, 0};
    section->bytes.for_text = true;
    wire_pack_raw(&section->bytes, given.name);
    wire_pack_entry_value(&section->bytes, given);
    entry.value_size = (uint32_t)(section->bytes.count - entry.offset - entry.name_size);
    return !section->bytes.failed && lod_array_push(&section->entries, entry);
}

bool ctl_snapshot_add(ctl_snapshot *snapshot, const lod_edit *page)
{
    if (page->meta != NULL) {
        wire_buffer_rewind(&snapshot->meta, 0);
        wire_pack_raw(&snapshot->meta, *page->meta);
    }
    bool fits = !snapshot->meta.failed;
    for (wire_section which = 0; which < WIRE_SECTIONS; which++) {
        for (size_t at = 0; fits && at < wire_section_count(page, which); at++) {
            fits = add_entry(&snapshot->sections[which], wire_entry_at(page, which, at));
        }
    }
    return fits;
}

static lod_text name_of(const void *entry, const void *section)
{
    const ctl_entry *of = entry;
    return (lod_text){((const ctl_section *)section)->bytes.at + of->offset, of->name_size};
}

typedef struct output {
    document_writer *writer;
    bool shows_progress;
    bool has_failed;
    char failed_place[LOD_PLACE_SIZE]; /* what the writer first failed on */
} output;

static void write_section(output *out, const char *key, const ctl_section *section, bool is_map)
{
    const ctl_entry *entries = section->entries.at;
    size_t count = section->entries.count;
    if (count == 0) {
        return;
    }
    document_write_key(out->writer, lod_text_of(key));
    document_write_begin(out->writer, is_map);
    for (size_t i = 0; i < count && !out->has_failed; i++) {
        lod_text name = name_of(&entries[i], section);
        if (i + 1 < count && lod_text_equal(name, name_of(&entries[i + 1], section))) {
            continue;
        }
        if (i + LOOK_AHEAD < count) {
            const ctl_entry *ahead = &entries[i + LOOK_AHEAD];
            lod_prefetch_bytes(section->bytes.at + ahead->offset, 2 * (size_t)LOD_LINE);
        }
        if (is_map) {
            document_write_key(out->writer, name);
        }
        if (!document_write_packed(out->writer,
                                   (lod_text){name.data + name.size, entries[i].value_size})) {
            out->has_failed = true;
            (void)snprintf(out->failed_place, sizeof out->failed_place, "%s[\"%s\"]", key,
                           lod_quote(name).text);
        }
        if (out->shows_progress && i % PROGRESS_INTERVAL == PROGRESS_INTERVAL - 1) {
            ctl_progress("Writing", i, count);
        }
    }
    document_write_end(out->writer);
}

lod_status ctl_snapshot_write(ctl_snapshot *snapshot, FILE *file, document_format format,
                              bool shows_progress, lod_error *error)
{
    for (ctl_section *section = snapshot->sections; section < snapshot->sections + WIRE_SECTIONS;
         section++) {
        if (!ctl_sort_by_text(section->entries.at, section->entries.count, sizeof(ctl_entry),
                              name_of, section)) {
            return lod_fail_memory(error);
        }
    }
    output out = {document_writer_create(file, format), shows_progress, false, "meta"};
    if (out.writer == NULL) {
        return lod_fail_memory(error);
    }
    document_write_begin(out.writer, true);
    if (snapshot->meta.count > 0) {
        document_write_key(out.writer, lod_text_of("meta"));
        out.has_failed = !document_write_packed(out.writer, wire_buffer_bytes(&snapshot->meta));
    }
    for (size_t place = 0; place < WIRE_SECTIONS; place++) {
        wire_section which = wire_section_in_document(place);
        write_section(&out, wire_section_key(which), &snapshot->sections[which],
                      which != WIRE_ROOTS);
    }
    document_write_end(out.writer);
    lod_status status = document_writer_finish(out.writer, error);
    return out.has_failed ? lod_error_within(error, "%s", out.failed_place) : status;
}

void ctl_snapshot_free(ctl_snapshot *snapshot)
{
    wire_buffer_free(&snapshot->meta);
    for (wire_section which = 0; which < WIRE_SECTIONS; which++) {
        wire_buffer_free(&snapshot->sections[which].bytes);
        lod_array_free(&snapshot->sections[which].entries);
    }
}
