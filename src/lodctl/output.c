#include "lodctl/output.h"

#include "lodctl/sort.h"
#include "wire/reply.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 24,    /* that lod_quote() never cuts short */
    WIDEST_COLUMN = 64, /* so that one long path does not push all the others' values away */
};

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

void ctl_print_text(FILE *file, lod_text text)
{
    for (size_t at = 0; at < text.size;) {
        size_t size = text.size - at < PIECE_SIZE ? text.size - at : PIECE_SIZE;
        for (int i = 0; i < 3 && at + size < text.size && continues_character(text.data[at + size]);
             i++) {
            size++;
        }
        (void)fputs(lod_quote((lod_text){text.data + at, size}).text, file);
        at += size;
    }
}

size_t ctl_width(lod_text text)
{
    size_t width = 0;
    for (size_t i = 0; i < text.size; i++) {
        width += !continues_character(text.data[i]);
    }
    return width;
}

void ctl_print_padded(lod_text text, size_t width)
{
    size_t used = ctl_width(text);
    ctl_print_text(stdout, text);
    printf("%*s", used < width ? (int)(width - used) : 0, "");
}

void ctl_print_selection(lod_selection selection)
{
    if (selection >= 0) {
        printf("%.7g", (double)selection);
    } else {
        printf("%s", selection == LOD_NONE ? "none" : selection == LOD_ALL ? "all" : "inactive");
    }
}

static lod_text path_of(lod_key key)
{
    return (lod_text){key.path, key.path_size};
}

static lod_text path_of_entry(const void *entry, const void *unused)
{
    (void)unused;
    return path_of(((const lod_selected *)entry)->key);
}

static int compare_ids(const void *left, const void *right)
{
    uint32_t a = ((const lod_selected *)left)->key.id;
    uint32_t b = ((const lod_selected *)right)->key.id;
    return (a > b) - (a < b);
}

typedef struct id_name {
    char text[16];
} id_name;

/* A path, or "#17" in `room`. */
static lod_text name_of(lod_key key, id_name *room)
{
    if (key.path != NULL) {
        return path_of(key);
    }
    (void)snprintf(room->text, sizeof room->text, "#%" PRIu32, key.id);
    return lod_text_of(room->text);
}

lod_selected *ctl_sort_selections(const lod_selected *list, size_t count)
{
    lod_selected *sorted = calloc(count + 1, sizeof *sorted);
    if (sorted == NULL) {
        return NULL;
    }
    size_t paths = 0;
    for (size_t at = 0, first_id = count; at < count; at++) {
        sorted[list[at].key.path != NULL ? paths++ : --first_id] = list[at];
    }
    qsort(sorted + paths, count - paths, sizeof *sorted, compare_ids);
    if (!ctl_sort_by_text(sorted, paths, sizeof *sorted, path_of_entry, NULL)) {
        free(sorted);
        return NULL;
    }
    return sorted;
}

void ctl_print_selections(const lod_selected *list, size_t count, const ctl_listing *listing)
{
    id_name room;
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        size_t own = ctl_width(name_of(list[i].key, &room));
        width = own > width && own <= WIDEST_COLUMN ? own : width;
    }
    for (size_t i = 0; i < count; i++) {
        printf("%*s", listing->indent, "");
        ctl_print_padded(name_of(list[i].key, &room), width);
        printf("  ");
        if (list[i].selection == LOD_INACTIVE) {
            printf("gone");
        } else {
            ctl_print_selection(list[i].selection);
        }
        if (listing->annotate != NULL) {
            listing->annotate(listing->context, &list[i]);
        }
        printf("\n");
    }
}

lod_status ctl_print_selections_json(const lod_selected *list, size_t count, lod_error *error)
{
    wire_buffer out = CTL_TEXT_BUFFER;
    wire_pack_map(&out, count);
    for (size_t i = 0; i < count; i++) {
        id_name room;
        wire_pack_text(&out, name_of(list[i].key, &room));
        wire_pack_selection(&out, list[i].selection);
    }
    return ctl_print_packed(&out, DOCUMENT_JSON, error);
}

void ctl_print_budget(FILE *file, const lod_update *update)
{
    if (update->has_budget) {
        (void)fprintf(file, "bias %g, ", update->bias);
    }
    (void)fprintf(file, "cost %" PRIu64 "%s", update->cost,
                  update->over_budget ? ", over budget" : "");
}

lod_status ctl_print_packed(wire_buffer *packed, document_format format, lod_error *error)
{
    document_writer *writer = packed->failed ? NULL : document_writer_create(stdout, format);
    if (writer != NULL) {
        document_write_packed(writer, wire_buffer_bytes(packed));
    }
    wire_buffer_free(packed);
    return writer == NULL ? lod_fail_memory(error) : document_writer_finish(writer, error);
}

static bool shows_progress;

void ctl_progress(const char *work, size_t done, size_t total)
{
    if (!isatty(STDERR_FILENO)) {
        return;
    }
    shows_progress = true;
    if (total > 0) {
        (void)fprintf(stderr, "\r%s: %zu%%\033[K", work, done * 100 / total);
    } else if (done > 0) {
        (void)fprintf(stderr, "\r%s: %zu\033[K", work, done);
    } else {
        (void)fprintf(stderr, "\r%s...\033[K", work);
    }
}

void ctl_progress_clear(void)
{
    if (shows_progress) {
        shows_progress = false;
        (void)fputs("\r\033[K", stderr);
    }
}
