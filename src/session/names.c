#include "session/names.h"

static lod_status add_secret(lod_hosted_view *view, lod_error *error)
{
    unsigned char random[LOD_RESUME_SECRET_SIZE];
    int failure = uv_random(NULL, NULL, random, sizeof random, 0, NULL);
    if (failure != 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "no random numbers: %s", uv_strerror(failure));
    }
    for (size_t at = 0; at < sizeof random; at++) {
        view->secret_bytes[at] = "0123456789abcdef"[random[at] % 16];
    }
    lod_text secret = {view->secret_bytes, sizeof view->secret_bytes};
    if (!lod_map_put(&view->sessions->secrets, secret, view)) {
        return lod_fail_memory(error);
    }
    view->secret = secret;
    return LOD_OK;
}

lod_status lod_view_names_add(lod_hosted_view *view, lod_text name, lod_error *error)
{
    lod_map *names = &view->sessions->names;
    lod_status status = add_secret(view, error);
    if (status != LOD_OK || name.size == 0) {
        return status;
    }
    name.data = memcpy(view->name_bytes, name.data, name.size);
    view->next_of_name = lod_map_get(names, name);
    if (!lod_map_put(names, name, view)) {
        return lod_fail_memory(error);
    }
    view->name = name;
    return LOD_OK;
}

void lod_view_names_remove(lod_hosted_view *view)
{
    lod_map *names = &view->sessions->names;
    if (view->secret.size > 0) {
        lod_map_remove(&view->sessions->secrets, view->secret);
    }
    if (view->name.size == 0) {
        return;
    }
    lod_hosted_view *first = lod_map_get(names, view->name);
    lod_hosted_view **link = &first;
    while (*link != view) {
        link = &(*link)->next_of_name;
    }
    *link = view->next_of_name;
    if (first == NULL) {
        lod_map_remove(names, view->name);
    } else {
        lod_map_put(names, first->name, first); /* the key is there, so this cannot fail */
    }
}

lod_hosted_view *lod_view_names_find_rival(const lod_hosted_view *view, lod_text name, bool can_go)
{
    lod_hosted_view *other = name.size == 0 ? NULL : lod_map_get(&view->sessions->names, name);
    for (; other != NULL; other = other->next_of_name) {
        bool clashes = other->audience == view->audience || other->tenant == view->tenant;
        bool yields =
            other->owner == NULL && lod_token_covers(view->tenant->token, other->audience->name);
        if (other != view && clashes && yields == can_go) {
            break;
        }
    }
    return other;
}

lod_status lod_view_names_find(const lod_sessions *sessions, const lod_token *token, lod_text name,
                               lod_text scene, lod_hosted_view **view, lod_error *error)
{
    size_t count = 0;
    for (lod_hosted_view *each = lod_map_get(&sessions->names, name); each != NULL;
         each = each->next_of_name) {
        lod_text its_scene = each->audience->name;
        if (lod_token_covers(token, its_scene) &&
            (scene.size == 0 || lod_text_equal(scene, its_scene))) {
            *view = each;
            count++;
        }
    }
    if (count == 0) {
        return lod_fail(error, LOD_NOT_FOUND, "no view named \"%s\"", lod_quote(name).text);
    }
    return count == 1 ? LOD_OK
                      : lod_fail(error, LOD_CONFLICT,
                                 "views of several scenes are named \"%s\"; say which with `scene`",
                                 lod_quote(name).text);
}

lod_status lod_view_names_find_secret(const lod_sessions *sessions, const lod_token *token,
                                      lod_text secret, lod_hosted_view **view, lod_error *error)
{
    *view = lod_map_get(&sessions->secrets, secret);
    if (*view == NULL) {
        return lod_fail(error, LOD_NOT_FOUND, "no view has that secret any more; open a new one");
    }
    return lod_token_covers(token, (*view)->audience->name)
               ? LOD_OK
               : lod_fail(error, LOD_FORBIDDEN, "this token may not touch that view's scene");
}
