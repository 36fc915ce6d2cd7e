/* Importing a tileset, beside only parsing its JSON. */
#include "import/import.h"
#include "process.h"
#include "sections.h"

#include <unistd.h>

#include <jansson.h>

/* A quadtree over 10 km, whose tiles are numbered level by level and end at `count`. Heights and
 * errors are uneven, as a tiler's are. */
static void write_tile(FILE *file, size_t index, size_t count, double x, double y, double half)
{
    double unevenness = (double)(index * 2654435761U % 1000) / 1000;
    (void)fprintf(file,
                  "{\"boundingVolume\":{\"box\":[%.9g,%.9g,%.9g,%.9g,0,0,0,%.9g,0,0,0,%.9g]},"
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

static void write_tileset(const char *path, size_t count)
{
    FILE *file = must_have(fopen(path, "we"));
    (void)fputs("{\"asset\":{\"version\":\"1.1\"},\"geometricError\":1e4,\"root\":", file);
    write_tile(file, 0, count, 0, 0, 5000);
    if (fputs("}", file) == EOF || fclose(file) != 0) {
        die("cannot write %s", path);
    }
}

static double time_jansson(const char *path)
{
    double start = wall_time();
    wire_buffer text = {0};
    must(document_read(path, &text, &error));
    json_t *json = must_have(json_loadb(text.at, text.count, 0, NULL));
    double spent = wall_time() - start;
    json_decref(json);
    wire_buffer_free(&text);
    return spent;
}

static double time_parsing(const char *path)
{
    double start = wall_time();
    wire_buffer text = {0};
    document_file document;
    must(document_read(path, &text, &error));
    must(document_take_json(&document, path, &text, &error));
    double spent = wall_time() - start;
    document_close(&document);
    return spent;
}

static double time_reading(const char *path, size_t count)
{
    double start = wall_time();
    import_file file;
    lod_edit edit;
    must(import_load(&file, path, &(import_options){0}, &edit, &error));
    double spent = wall_time() - start;
    if (edit.root_count != count) {
        die("%zu tiles became %zu roots", count, edit.root_count);
    }
    import_close(&file);
    return spent;
}

void bench_importing(const settings *given)
{
    char path[TEXT_SIZE];
    char scene[TEXT_SIZE];
    (void)snprintf(path, sizeof path, "%s", scratch_path("tileset.json"));
    (void)snprintf(scene, sizeof scene, "%s", scratch_path("tiles.json"));
    print_heading("Importing a tileset",
                  "Tiles | Jansson's parse | lodd's parse | To roots | `lodctl eval --uris` | "
                  "`lodctl import` to JSON");
    size_t sizes[] = {full_size(given) / 10 + 1, full_size(given)};
    for (size_t at = 0; at < 2; at++) {
        write_tileset(path, sizes[at]);
        double jansson = time_jansson(path);
        double parsing = time_parsing(path);
        double reading = time_reading(path, sizes[at]);
        double evaluating = run_program((const char *[]){"lodctl", "eval", path, "--uris", "--fov",
                                                         "60", "--position", "0,0,50", NULL});
        double writing = run_program((const char *[]){"lodctl", "import", path, "-o", scene, NULL});
        printf("| %s | %s | %s | %s | %s | %s |\n", amount((double)sizes[at]).text,
               seconds(jansson).text, seconds(parsing).text, seconds(reading).text,
               seconds(evaluating).text, seconds(writing).text);
        if (at == 1) {
            want_at_most(reading / parsing, 3, times, "A tileset to roots, against lodd's parse");
            want_at_most(writing / jansson, 3, times, "`lodctl import`, against Jansson's parse");
        }
    }
    unlink(path);
    unlink(scene);
}
