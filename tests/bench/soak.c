/* 10,000 connected viewers, while a publisher moves and replaces roots. Memory must stay flat. */
#include "process.h"
#include "sections.h"
#include "viewers.h"

#include <unistd.h>

enum {
    VIEWERS = 10000,
    CAMERAS_A_SECOND = 2,

    SAMPLES = 6,
};

static struct {
    pid_t daemon;
    double interval;
    size_t taken;
    double resident[SAMPLES];
} soak;

static void sample(void *context, double seconds_measured)
{
    (void)context;
    if (soak.taken < SAMPLES && seconds_measured >= soak.interval * (double)(soak.taken + 1)) {
        soak.resident[soak.taken++] = resident_bytes(soak.daemon);
    }
}

static _Noreturn void keep_editing(const server *daemon, const stage *on)
{
    static lod_key keys[EDIT_SIZE];
    static lod_vec3 places[EDIT_SIZE];
    lod_client *client = connect_to(daemon);
    size_t count = on->root_count / 100;
    for (size_t oldest = 0;;) {
        lod_edit edit = churn_edit(on, &oldest, count);
        must(lod_client_register(client, SCENE, &edit, LOD_KEEP_DEFAULT, NULL, &error));
        for (size_t at = 0; at < edit.root_count; at++) {
            keys[at] = lod_key_of_id(edit.roots[at].id);
            places[at] = lod_add(edit.roots[at].transform.translation, (lod_vec3){1, 0, 0});
        }
        must(lod_client_move(client, SCENE, &(lod_move){keys, places, NULL, edit.root_count}, NULL,
                             &error));
        sleep(1);
    }
}

void bench_soak(const settings *given)
{
    workload with_ids = *workload_named("spheres");
    with_ids.has_ids = true;
    stage on = stage_of(&with_ids, full_size(given) / 10);
    double echo = echo_median(2 * given->duration);
    server daemon = start_lodd("");
    lod_client *client = connect_to(&daemon);
    register_stage(client, SCENE, &on, LOD_KEEP_DEFAULT);
    /* Roots that have moved are indexed apart. In the end all have, so the soak starts there. */
    crowd everyone = crowd_of(&on, on.root_count);
    lod_move move = crowd_at(&everyone, 0);
    must(lod_client_move(client, SCENE, &move, NULL, &error));
    crowd_free(&everyone);
    lod_client_close(client);
    pid_t editor = start_child();
    if (editor == 0) {
        keep_editing(&daemon, &on);
    }
    soak.daemon = daemon.pid;
    soak.interval = 40 * given->duration;
    traffic got = fly_viewers(&on, (load_plan){{daemon.address},
                                               .connections = VIEWERS,
                                               .rate = CAMERAS_A_SECOND,
                                               .seconds = SAMPLES * soak.interval + 1,
                                               .progress = sample});
    stop_process(editor);
    stop_process(daemon.pid);

    print_heading(
        "Soak: 10,000 viewers of `spheres` at 100k, with 1% of roots replaced each second",
        "After | Resident");
    for (size_t at = 0; at < soak.taken; at++) {
        printf("| %s | %s |\n", seconds(soak.interval * (double)(at + 1)).text,
               bytes(soak.resident[at]).text);
    }
    printf("\n%s cameras a second; round trip %s at the median, %s at the 99th percentile.\n",
           amount(got.rate).text, seconds(got.median).text, seconds(got.tail).text);
    want_at_most(got.tail / echo, 300, times, "The soak: 99th percentile, over `echo`'s median");
    want_at_most(soak.resident[SAMPLES - 1] / soak.resident[SAMPLES / 2 - 1], 1.02, times,
                 "Memory at the end of the soak, over its middle");
}
