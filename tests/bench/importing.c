/* Importing a tileset, beside only parsing its JSON. All times are processor time. */
#include "import/import.h"
#include "process.h"
#include "sections.h"

#include <sys/resource.h>
#include <unistd.h>

#include <jansson.h>

static double time_jansson(const char *path)
{
    double start = processor_time();
    wire_buffer text = {0};
    must(document_read(path, &text, &error));
    json_t *json = must_have(json_loadb(text.at, text.count, 0, NULL));
    double spent = processor_time() - start;
    json_decref(json);
    wire_buffer_free(&text);
    return spent;
}

static double time_parsing(const char *path)
{
    double start = processor_time();
    wire_buffer text = {0};
    document_file document;
    must(document_read(path, &text, &error));
    must(document_take_json(&document, path, &text, &error));
    double spent = processor_time() - start;
    document_close(&document);
    return spent;
}

static double time_reading(const char *path, size_t count)
{
    double start = processor_time();
    import_file file;
    lod_edit edit;
    must(import_load(&file, path, &(import_options){0}, &edit, &error));
    double spent = processor_time() - start;
    if (edit.root_count != count) {
        die("%zu tiles became %zu roots", count, edit.root_count);
    }
    import_close(&file);
    return spent;
}

static double time_of_children(void)
{
    struct rusage used;
    (void)getrusage(RUSAGE_CHILDREN, &used);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1e-6;
}

static double time_program(const char *const arguments[])
{
    double start = time_of_children();
    run_program(arguments);
    return time_of_children() - start;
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
        write_quadtree(path, sizes[at]);
        double parsing = time_parsing(path);
        double reading = time_reading(path, sizes[at]);
        /* Last, since whatever follows pays for merging the blocks that it has freed. */
        double jansson = time_jansson(path);
        double evaluating = time_program((const char *[]){"lodctl", "eval", path, "--uris", "--fov",
                                                          "60", "--position", "0,0,50", NULL});
        double writing =
            time_program((const char *[]){"lodctl", "import", path, "-o", scene, NULL});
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
