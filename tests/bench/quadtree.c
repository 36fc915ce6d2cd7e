/* A tileset: its file, its roots as the importer makes them, and CesiumJS's time for it. */
#include "import/import.h"
#include "process.h"
#include "sections.h"

enum {
    CESIUM_WALKS = 16,
    CESIUM_STEPS = 200,
};

/* A quadtree over 10 km, whose tiles are numbered level by level and end at `count`. Heights and
 * errors are uneven, as a tiler's are. */
static void write_tile(FILE *file, size_t index, size_t count, double x, double y, double half)
{
    double unevenness = (double)(index * 2654435761U % 1000) / 1000;
    /* The top tile turns z up into the walkers' y, and puts a corner at the origin. */
    (void)fputs(
        index == 0
            ? "{\"refine\":\"REPLACE\",\"transform\":[1,0,0,0,0,0,-1,0,0,1,0,0,5000,0,5000,1],"
            : "{",
        file);
    (void)fprintf(file,
                  "\"boundingVolume\":{\"box\":[%.9g,%.9g,%.9g,%.9g,0,0,0,%.9g,0,0,0,%.9g]},"
                  "\"geometricError\":%.9g,\"content\":{\"uri\":\"tiles/%zu.glb\"}",
                  x, y, unevenness, half, half, (half + unevenness) / 7, half / (30 + unevenness),
                  index);
    size_t first = 4 * index + 1;
    for (size_t corner = 0; corner < 4 && first + corner < count; corner++) {
        (void)fputs(corner == 0 ? ",\"children\":[" : ",", file);
        write_tile(file, first + corner, count, x + (corner & 1 ? half : -half) / 2,
                   y + (corner & 2 ? half : -half) / 2, half / 2);
    }
    (void)fputs(first < count ? "]}" : "}", file);
}

void write_quadtree(const char *path, size_t count)
{
    FILE *file = must_have(fopen(path, "we"));
    (void)fputs("{\"asset\":{\"version\":\"1.1\"},\"geometricError\":1e4,\"root\":", file);
    write_tile(file, 0, count, 0, 0, QUADTREE_SIDE / 2.0);
    if (fputs("}", file) == EOF || fclose(file) != 0) {
        die("cannot write %s", path);
    }
}

const lod_root *quadtree_roots(size_t count)
{
    static import_file file;
    static lod_edit edit;
    if (edit.root_count != count) {
        const char *path = scratch_path("quadtree.json");
        write_quadtree(path, count);
        import_close(&file);
        must(import_load(&file, path, &(import_options){0}, &edit, &error));
    }
    return edit.roots;
}

double time_cesium(const stage *on)
{
    const char *tileset = scratch_path("quadtree.json");
    const char *cameras = scratch_path("cameras.json");
    write_quadtree(tileset, on->root_count);
    FILE *file = must_have(fopen(cameras, "we"));
    for (size_t at = 0; at < (size_t)CESIUM_WALKS * CESIUM_STEPS; at++) {
        walk along = stage_walk(on, at / CESIUM_STEPS);
        lod_eye eye = walk_eye(&along, at % CESIUM_STEPS);
        (void)fprintf(file,
                      "%c{\"position\":[%.9g,%.9g,%.9g],\"rotation\":[0,%.9g,0,%.9g],"
                      "\"fov_y\":60,\"height\":1080}",
                      at == 0 ? '[' : ',', eye.position.x, eye.position.y, eye.position.z,
                      eye.rotation.y, eye.rotation.w);
    }
    if (fputs("]", file) == EOF || fclose(file) != 0) {
        die("cannot write %s", cameras);
    }
    char command[3 * TEXT_SIZE];
    (void)snprintf(command, sizeof command, "tests/cesium/time.js '%s' '%s'", tileset, cameras);
    return time_by_node(command);
}
