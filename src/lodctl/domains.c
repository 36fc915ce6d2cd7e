#include "lodctl/domains.h"

#include "base/text.h"
#include "lodctl/output.h"
#include "wire/reply.h"

enum {
    MAX_SHOWN = 20,
};

static bool contains(const lod_text *texts, size_t count, lod_text wanted)
{
    for (size_t i = 0; i < count; i++) {
        if (lod_text_equal(texts[i], wanted)) {
            return true;
        }
    }
    return false;
}

static void note_unknown(const ctl_options *options, const lod_text *known, size_t count)
{
    for (size_t at = 0; at < options->domains.count; at++) {
        if (contains(known, count, options->domains.at[at])) {
            continue;
        }
        ctl_progress_clear();
        (void)fprintf(stderr, "lodctl: note: no heuristic of this scene has the domain \"%s\"; %s",
                      lod_quote(options->domains.at[at]).text,
                      count == 0 ? "none has a domain" : "its domains are");
        for (size_t i = 0; i < count && i < MAX_SHOWN; i++) {
            (void)fprintf(stderr, "%s %s", i == 0 ? "" : ",", lod_quote(known[i]).text);
        }
        (void)fputs(count > MAX_SHOWN ? ", and more\n" : "\n", stderr);
    }
}

lod_status ctl_check_daemon_domains(ctl_context *context, lod_error *error)
{
    const lod_scene_info *scenes = NULL;
    size_t count = 0;
    if (context->options.domains.count > 0 &&
        lod_client_list(context->client, &scenes, &count, error) != LOD_OK) {
        return error->status;
    }
    for (size_t i = 0; i < count; i++) {
        /* A full list may have left the domain out. */
        if (lod_text_equal(scenes[i].name, lod_text_of(context->arguments[0])) &&
            scenes[i].domain_count < WIRE_MAX_LISTED_DOMAINS) {
            note_unknown(&context->options, scenes[i].domains, scenes[i].domain_count);
        }
    }
    return LOD_OK;
}

static int compare(const void *a, const void *b)
{
    return lod_text_compare(*(const lod_text *)a, *(const lod_text *)b);
}

lod_status ctl_check_scene_domains(const ctl_options *options, const lod_scene *scene,
                                   lod_error *error)
{
    LOD_ARRAY(lod_text) known = {0};
    lod_text domain;
    for (size_t cursor = 0; lod_scene_next_domain(scene, &cursor, &domain);) {
        if (!lod_array_push(&known, domain)) {
            lod_array_free(&known);
            return lod_fail_memory(error);
        }
    }
    if (known.count > 0) {
        qsort(known.at, known.count, sizeof *known.at, compare);
    }
    note_unknown(options, known.at, known.count);
    lod_array_free(&known);
    return LOD_OK;
}
