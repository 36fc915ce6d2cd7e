#include "store/shelf.h"

#include <string.h>

char *store_copy_name(lod_text name)
{
    char *copy = malloc(name.size);
    return copy == NULL ? NULL : memcpy(copy, name.data, name.size);
}

lod_text store_scene_name(const store_scene *scene)
{
    return (lod_text){scene->name, scene->name_size};
}

static void enter(store_shelf *shelf, store_scene *scene, uint32_t place)
{
    scene->place = place;
    shelf->scenes.at[place] = scene;
    lod_table_insert(&shelf->places, lod_hash(scene->name, scene->name_size, 0), place);
}

static void leave(store_shelf *shelf, const store_scene *scene)
{
    lod_table_remove(&shelf->places, lod_hash(scene->name, scene->name_size, 0), scene->place);
}

store_scene *store_shelf_add(store_shelf *shelf, lod_text name)
{
    store_scene *scene = calloc(1, sizeof *scene);
    char *copy = store_copy_name(name);
    if (scene == NULL || copy == NULL || !lod_array_reserve(&shelf->scenes, 1) ||
        !lod_table_reserve(&shelf->places, 1)) {
        free(copy);
        free(scene);
        return NULL;
    }
    scene->name = copy;
    scene->name_size = name.size;
    enter(shelf, scene, (uint32_t)shelf->scenes.count++);
    return scene;
}

store_scene *store_shelf_find(const store_shelf *shelf, lod_text name)
{
    lod_search search = lod_table_search(&shelf->places, lod_hash(name.data, name.size, 0));
    for (uint32_t at; (at = lod_search_next(&search)) != LOD_NIL;) {
        store_scene *scene = shelf->scenes.at[at];
        if (scene->is_listed && lod_text_equal(store_scene_name(scene), name)) {
            return scene;
        }
    }
    return NULL;
}

void store_shelf_rename(store_shelf *shelf, store_scene *scene, char *name, size_t size)
{
    leave(shelf, scene);
    free(scene->name);
    scene->name = name;
    scene->name_size = size;
    enter(shelf, scene, scene->place);
}

void store_shelf_remove(store_shelf *shelf, store_scene *scene)
{
    leave(shelf, scene);
    store_scene *last = shelf->scenes.at[--shelf->scenes.count];
    if (last != scene) {
        leave(shelf, last);
        enter(shelf, last, scene->place);
    }
    store_journal_close(&scene->journal);
    free(scene->name);
    free(scene);
}

void store_shelf_free(store_shelf *shelf)
{
    while (shelf->scenes.count > 0) {
        store_shelf_remove(shelf, shelf->scenes.at[shelf->scenes.count - 1]);
    }
    lod_array_free(&shelf->scenes);
    lod_table_free(&shelf->places);
}
