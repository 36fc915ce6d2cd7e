/* What comes from PostgreSQL. The input is tried as a notification, and as a row of a snapshot and
 * of a log. Each change that is read must pack and read again. */
#include "fuzz.h"

#include "catalog/loader.h"
#include "store/pg_notice.h"

static void try_notice(lod_text input)
{
    store_notice notice;
    if (pg_notice_read(input, &notice)) {
        REQUIRE(notice.name_size > 0 && notice.name_size <= sizeof notice.name);
        REQUIRE(notice.has_row || notice.row.body == NULL);
        lod_blob_release(notice.row.body);
    }
}

static void pack_again(const lod_row_change *change)
{
    wire_buffer packed = {0};
    wire_pack_list(&packed, 1);
    if (change->edit != NULL) {
        lod_row_pack_edit(&packed, change->edit);
    } else {
        lod_row_pack_move(&packed, change->move);
    }
    lod_row row = {0};
    lod_error error;
    REQUIRE(lod_row_read(&row, wire_buffer_bytes(&packed), &error) == LOD_OK && row.count == 1);
    REQUIRE(change->edit == NULL ? row.changes->move->count == change->move->count
                                 : row.changes->edit->owner == change->edit->owner &&
                                       wire_edit_entry_count(row.changes->edit) ==
                                           wire_edit_entry_count(change->edit));
    lod_row_close(&row);
    wire_buffer_free(&packed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lod_text input = {(const char *)data, size};
    try_notice(input);

    lod_hosted_scene hosted = {.scene = lod_scene_create(NULL)};
    lod_loader loader = {&hosted};
    lod_error error;
    for (int is_snapshot = 0; is_snapshot < 2; is_snapshot++) {
        if (lod_loader_apply(&loader, input, is_snapshot, &error) != LOD_OK) {
            require_fit_message(&error);
            break;
        }
        for (size_t at = 0; at < loader.row.count; at++) {
            if (loader.row.changes[at].edit != NULL || loader.row.changes[at].move != NULL) {
                pack_again(&loader.row.changes[at]);
            }
        }
    }
    lod_loader_close(&loader);
    lod_array_free(&hosted.owners);
    lod_scene_destroy(hosted.scene);
    return 0;
}
