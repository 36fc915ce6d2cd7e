/* What the commands print. Errors in writing are left in the stream, which main() checks. */
#ifndef LOD_LODCTL_OUTPUT_H
#define LOD_LODCTL_OUTPUT_H

#include "document/writer.h"

#include <lod/client.h>

/* A user's text, whole, with control characters escaped. */
void ctl_print_text(FILE *file, lod_text text);

/* The same on standard output, padded to `width` characters. */
void ctl_print_padded(lod_text text, size_t width);
size_t ctl_width(lod_text text);

/* "2", "1.5", "none", "all" or "inactive". */
void ctl_print_selection(lod_selection selection);

/* A copy in the order of the keys, to be freed; NULL if memory ran out. */
lod_selected *ctl_sort_selections(const lod_selected *list, size_t count);

typedef struct ctl_listing {
    int indent;
    void (*annotate)(void *context, const lod_selected *entry); /* ends its line; may be NULL */
    void *context;
} ctl_listing;

/* A line for each root, and one object from key to selection. An id is shown as "#17". */
void ctl_print_selections(const lod_selected *list, size_t count, const ctl_listing *listing);
lod_status ctl_print_selections_json(const lod_selected *list, size_t count, lod_error *error);

/* "bias 0.5, cost 1200" */
void ctl_print_budget(FILE *file, const lod_update *update);

/* Prints the one value in `packed` as a line, and frees the buffer. */
lod_status ctl_print_packed(wire_buffer *packed, document_format format, lod_error *error);

/* An empty buffer to pack for that. */
#define CTL_TEXT_BUFFER ((wire_buffer){.for_text = true})

/* Shows how far long work has come, if standard error is a terminal. `total` is 0 if unknown.
 * Clear it before printing anything. */
void ctl_progress(const char *work, size_t done, size_t total);
void ctl_progress_clear(void);

#endif
