#include "check.h"

#include "scene/validate.h"

lod_error error;

void give_up(const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fail_msg("%s", message);
    abort();
}

void check_status(lod_status got, lod_status status, const char *place, const char *cause,
                  const char *file, int line)
{
    if (got != status || (got != LOD_OK && (strcmp(error.place, place) != 0 ||
                                            strstr(error.cause, cause) == NULL))) {
        give_up("%s:%d: wanted %s \"%s: %s\", got %s \"%s\"", file, line, lod_status_name(status),
                place, cause, lod_status_name(got),
                got == LOD_OK ? "" : lod_error_message(&error).text);
    }
}

void assert_valid(const lod_scene *checked)
{
    const char *broken = lod_scene_validate(checked);
    if (broken != NULL) {
        give_up("the scene breaks the invariant %s", broken);
    }
}

static int compare_changes(const void *left, const void *right)
{
    lod_key a = ((const lod_change *)left)->key;
    lod_key b = ((const lod_change *)right)->key;
    if (a.path == NULL || b.path == NULL) {
        return a.path != b.path ? (a.path == NULL ? -1 : 1) : (a.id > b.id) - (a.id < b.id);
    }
    if (a.path_size != b.path_size) {
        return a.path_size < b.path_size ? -1 : 1;
    }
    return memcmp(a.path, b.path, a.path_size);
}

static void keep(change_list *list, lod_change change)
{
    if (!lod_array_push(list, change)) {
        give_up("out of memory");
    }
    lod_key_retain(change.key);
}

void change_list_free(change_list *list)
{
    for (size_t at = 0; at < list->count; at++) {
        lod_key_release(list->at[at].key);
    }
    lod_array_free(list);
}

void change_list_set(change_list *list, const lod_changes *changes)
{
    change_list_free(list);
    for (size_t at = 0; at < changes->count; at++) {
        keep(list, changes->list[at]);
    }
    if (list->count > 0) {
        qsort(list->at, list->count, sizeof *list->at, compare_changes);
    }
}

static _Noreturn void complain(const char *what, const lod_change *change)
{
    give_up("%s: %.*s #%u from %.9g to %.9g", what, (int)change->key.path_size,
            change->key.path == NULL ? "" : change->key.path, change->key.id, (double)change->was,
            (double)change->now);
}

void assert_same_changes(const change_list *got, const change_list *wanted)
{
    for (size_t at = 0; at < got->count || at < wanted->count; at++) {
        int order = at == got->count      ? 1
                    : at == wanted->count ? -1
                                          : compare_changes(&got->at[at], &wanted->at[at]);
        if (order > 0) {
            complain("missing", &wanted->at[at]);
        }
        if (order < 0 || got->at[at].was != wanted->at[at].was ||
            got->at[at].now != wanted->at[at].now) {
            complain("unwanted", &got->at[at]);
        }
    }
}

void change_list_apply(change_list *held, const change_list *step, bool reset)
{
    change_list next = {0};
    size_t old = reset ? held->count : 0;
    for (size_t at = 0; at < step->count; at++) {
        const lod_change *change = &step->at[at];
        while (old < held->count && compare_changes(&held->at[old], change) < 0) {
            keep(&next, held->at[old++]);
        }
        bool known = old < held->count && compare_changes(&held->at[old], change) == 0;
        if (change->was != (known ? held->at[old++].now : LOD_INACTIVE) ||
            change->was == change->now || (at > 0 && compare_changes(change - 1, change) == 0)) {
            complain("not a change from what was reported", change);
        }
        if (change->now != LOD_INACTIVE) {
            keep(&next, (lod_change){change->key, LOD_INACTIVE, change->now});
        }
    }
    while (old < held->count) {
        keep(&next, held->at[old++]);
    }
    change_list_free(held);
    *held = next;
}
