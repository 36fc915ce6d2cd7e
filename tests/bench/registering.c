/* Registering a scene, beside msgpack-c only decoding the same bytes. */
#include "process.h"
#include "sections.h"

#include "wire/message.h"
#include "wire/scene.h"

#include <msgpack.h>

enum {
    ROUNDS = 3, /* of which the quickest counts, for the baseline too */
};

static wire_buffer pack_requests(const stage *on)
{
    wire_buffer out = {0};
    for (size_t first = 0; first < on->root_count; first += EDIT_SIZE) {
        lod_edit edit = stage_edit(on, first, on->root_count - first);
        wire_begin_request(&out, (uint32_t)first, "scene.register");
        size_t map = wire_begin_map(&out);
        wire_put_string(&out, "scene", "bench");
        wire_pack_end(&out, map, 1 + wire_put_edit(&out, &edit));
    }
    must_have(out.failed ? NULL : out.at);
    return out;
}

static double time_decoding(const wire_buffer *requests)
{
    msgpack_unpacked message;
    msgpack_unpacked_init(&message);
    double start = wall_time();
    for (size_t at = 0; at < requests->count;) {
        if (msgpack_unpack_next(&message, requests->at, requests->count, &at) !=
            MSGPACK_UNPACK_SUCCESS) {
            die("msgpack-c cannot decode a request");
        }
    }
    msgpack_unpacked_destroy(&message);
    return wall_time() - start;
}

/* The first view ends the load, and a move takes its turn behind the sorting. */
static void take_first_snapshot(lod_client *client, const stage *on)
{
    static made_camera made;
    lod_view_options options = stage_options(on, 0);
    walk along = stage_walk(on, 0);
    lod_opened opened;
    stage_camera(on, &along, 0, &made);
    must(lod_client_open_view(client, "bench", &(lod_view_request){&options}, &opened, &error));
    must(lod_client_move(client, "bench", &(lod_move){.positions = &(lod_vec3){0}}, NULL, &error));
    must(lod_client_camera(client, opened.view, &made.camera, NULL, &error));
}

static double time_registering(const stage *on, const wire_buffer *requests,
                               const char *daemon_settings, double *memory)
{
    server daemon = start_lodd(daemon_settings);
    lod_client *sender = connect_to(&daemon);

    double empty = resident_bytes(daemon.pid);
    double start = wall_time();
    exchange(sender, wire_buffer_bytes(requests), (on->root_count + EDIT_SIZE - 1) / EDIT_SIZE);
    take_first_snapshot(sender, on);
    double spent = wall_time() - start;

    const lod_scene_info *scenes = NULL;
    size_t count = 0;
    must(lod_client_list(sender, &scenes, &count, &error));
    if (count != 1 || scenes[0].root_count != on->root_count) {
        die("lodd refused some edits");
    }
    *memory = (resident_bytes(daemon.pid) - empty) / (double)on->root_count;
    lod_client_close(sender);
    stop_process(daemon.pid);
    return spent;
}

void bench_registering(const settings *given)
{
    print_heading(
        "Registering `plain`, in edits of 2,000, until a view has its snapshot",
        "Roots | Decoding alone | In memory | Ratio | On disk | Ratio | Resident, per root");
    double on_disk[2];
    for (size_t large = 0; large < 2; large++) {
        stage on = stage_of(main_workloads, full_size(given) / (large ? 1 : 10));
        wire_buffer requests = pack_requests(&on);
        double decoding = INFINITY;
        double in_memory = INFINITY;
        double memory = 0;
        on_disk[large] = INFINITY;
        for (size_t round = 0; round < ROUNDS; round++) {
            decoding = fmin(decoding, time_decoding(&requests));
            in_memory =
                fmin(in_memory, time_registering(&on, &requests, "in_memory: true", &memory));
            on_disk[large] = fmin(on_disk[large], time_registering(&on, &requests, "", &memory));
        }
        printf("| %s | %s | %s | %s | %s | %s | %s |\n", amount((double)on.root_count).text,
               seconds(decoding).text, seconds(in_memory).text, times(in_memory / decoding).text,
               seconds(on_disk[large]).text, times(on_disk[large] / decoding).text,
               bytes(memory).text);
        if (large) {
            want_at_most(in_memory / decoding, 6, times, "Registering in memory, against decoding");
            want_at_most(on_disk[1] / decoding, 8, times, "Registering on disk, against decoding");
            want_at_most(on_disk[1] / on_disk[0], 13, times,
                         "Registering on disk, 1M against 100k");
        }
        wire_buffer_free(&requests);
    }
}
