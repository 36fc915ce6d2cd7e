/* Plays a server that steps views, and a client that reads in fits and starts. */
#include "session/outbox.h"

#include "wire/frame.h"
#include "wire/message.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    VIEWS = 3,
    ROOTS = 15000, /* enough for a list to need several parts */
    STEPS = 400,
    PILE_SIZE = 256 << 10, /* what may go out unmerged behind an update */
};

typedef struct side {
    lod_selection shown[VIEWS][ROOTS];
} side;

typedef struct world {
    unsigned short seed[3];
    uint32_t burst; /* steps that come before the connection's next turn */
    uv_loop_t loop;
    lod_callback wake;
    lod_quota quota;
    lod_outbox outbox;
    lod_feed *feeds[VIEWS];
    uint32_t last_seq[VIEWS];
    side server, client;
    lod_change list[ROOTS];
    uint32_t view_of[STEPS]; /* the view that each step was of */
    bool was_snapshot[STEPS];

    wire_arena arena;
    uint64_t newest_seq[VIEWS];
    bool is_in_parts[VIEWS];
    uint32_t list_number[VIEWS], last_listed[VIEWS][ROOTS];
    uint32_t answered;
    size_t entries_read, entries_stepped, snapshots_asked;
} world;

static uint32_t below(world *w, uint32_t bound)
{
    return (uint32_t)nrand48(w->seed) % bound;
}

static void forget(lod_selection shown[ROOTS])
{
    for (size_t root = 0; root < ROOTS; root++) {
        shown[root] = LOD_INACTIVE;
    }
}

static lod_update *make_update(const world *w, uint32_t view, size_t count, bool reset)
{
    lod_update *update = lod_update_create(&(lod_changes){w->list, count, reset}, NULL, false);
    update->header.has_seq = true;
    update->header.seq = w->last_seq[view];
    return update;
}

static void give_snapshot(world *w, lod_feed *feed)
{
    size_t count = 0;
    for (uint32_t root = 0; root < ROOTS; root++) {
        lod_selection shown = w->server.shown[feed->view][root];
        if (shown != LOD_INACTIVE) {
            w->list[count++] = (lod_change){lod_key_of_id(root), LOD_INACTIVE, shown};
        }
    }
    lod_update *update = make_update(w, feed->view, count, true);
    lod_outbox_put_snapshot(&w->outbox, feed, update);
    lod_update_release(update);
    w->snapshots_asked++;
}

static void step(world *w, uint32_t seq)
{
    uint32_t view = w->view_of[seq] = below(w, VIEWS);
    lod_selection *shown = w->server.shown[view];
    bool reset = below(w, 40) == 0;
    if (reset) {
        forget(shown);
    }
    uint32_t stride = below(w, 4) == 0 ? 1 : 1 + below(w, ROOTS);
    size_t count = 0;
    for (uint32_t root = below(w, stride); root < ROOTS; root += stride) {
        lod_selection now = (lod_selection)below(w, 4) - 1;
        if (now != shown[root]) {
            w->list[count++] = (lod_change){lod_key_of_id(root), shown[root], now};
            shown[root] = now;
        }
    }
    w->entries_stepped += count;
    w->last_seq[view] = seq;
    lod_update *update = make_update(w, view, count, reset);
    lod_outbox_put_update(&w->outbox, w->feeds[view], update);
    lod_update_release(update);
    w->was_snapshot[seq] = reset;

    wire_buffer response = {0};
    wire_begin_response(&response, seq);
    wire_pack_nil(&response);
    lod_outbox_put(&w->outbox, &response);
    wire_buffer_free(&response);
}

static void merge_all(world *w, size_t unmerged_size)
{
    while (lod_outbox_merge(&w->outbox)) {
    }
    /* One list for each view, and the one that is going out. */
    size_t most = (size_t)(VIEWS + 1) * ROOTS * (sizeof(wire_change) + 4);
    assert_true(w->outbox.delivery_size <= most + unmerged_size);
}

static bool is_set(const wire_value *params, const char *key)
{
    const wire_value *value = wire_find(params, key);
    return value != NULL && value->via.boolean;
}

static void read_changes(world *w, const wire_value *params)
{
    uint64_t view = wire_find(params, "view")->via.u64;
    uint64_t seq = wire_find(params, "seq")->via.u64;
    if (w->is_in_parts[view]) {
        assert_int_equal(seq, w->newest_seq[view]);
        assert_false(is_set(params, "reset"));
    } else {
        w->list_number[view]++;
    }
    if (is_set(params, "reset")) {
        forget(w->client.shown[view]);
    }
    w->newest_seq[view] = seq;
    w->is_in_parts[view] = is_set(params, "more");

    msgpack_object_array roots = wire_find(params, "roots")->via.array;
    msgpack_object_array lods = wire_find(params, "lods")->via.array;
    for (size_t at = 0; at < roots.size; at++) {
        uint64_t root = roots.ptr[at].via.u64;
        lod_selection now = lods.ptr[at].type == MSGPACK_OBJECT_NIL
                                ? LOD_INACTIVE
                                : (lod_selection)lods.ptr[at].via.u64;
        assert_true(now != w->client.shown[view][root]);
        assert_int_not_equal(w->last_listed[view][root], w->list_number[view]);
        w->last_listed[view][root] = w->list_number[view];
        w->client.shown[view][root] = now;
    }
    w->entries_read += roots.size;
}

static void read_response(world *w, uint32_t seq)
{
    uint32_t view = w->view_of[seq];
    assert_int_equal(seq, w->answered++);
    assert_false(w->is_in_parts[view]);
    assert_true(!w->was_snapshot[seq] || w->newest_seq[view] >= seq);
}

static bool read_message(world *w)
{
    lod_outbox_fill(&w->outbox);
    if (w->burst > 1) {
        merge_all(w, PILE_SIZE);
        lod_outbox_fill(&w->outbox);
    }
    lod_feed *needy = lod_outbox_needy_feed(&w->outbox);
    if (needy != NULL) {
        give_snapshot(w, needy);
        lod_outbox_fill(&w->outbox);
    }
    lod_text bytes = lod_byte_queue_bytes(&w->outbox.ready);
    if (bytes.size == 0) {
        return w->burst > 1 && lod_outbox_is_waiting(&w->outbox);
    }
    wire_scanner scanner = {0};
    wire_message message;
    lod_error error;
    assert_int_equal(wire_scan(&scanner, bytes, WIRE_MAX_MESSAGE_SIZE, &bytes.size, &error),
                     LOD_OK);
    assert_int_equal(wire_message_read(&w->arena, bytes, &message, &error), LOD_OK);
    if (message.kind == WIRE_RESPONSE) {
        read_response(w, message.id);
    } else {
        read_changes(w, &message.params->via.array.ptr[0]);
    }
    wire_arena_clear(&w->arena);
    lod_byte_queue_take(&w->outbox.ready, bytes.size);
    return true;
}

static void do_nothing(lod_callback *callback)
{
    (void)callback;
}

/* Returns how many snapshots the outbox asked for. */
static size_t play(unsigned short seed, uint32_t most_reads, bool expects_merging, size_t memory,
                   uint32_t burst)
{
    world *w = test_calloc(1, sizeof *w);
    w->seed[0] = seed;
    w->burst = burst;
    assert_true(wire_arena_init(&w->arena, WIRE_ARENA_LARGE));
    lod_error error;
    lod_server_limits limits = lod_server_limits_default();
    limits.memory = memory;
    assert_int_equal(uv_loop_init(&w->loop), 0);
    assert_int_equal(lod_quota_init(&w->quota, &error), LOD_OK);
    lod_quota_configure(&w->quota, &limits, NULL, true);
    lod_sched *sched = lod_sched_create(&w->loop, 1, free);
    w->wake.call = do_nothing;
    lod_outbox_init(&w->outbox, sched, &w->wake);
    w->outbox.tenant = lod_tenant_acquire(&w->quota, NULL);
    w->outbox.is_blocked = expects_merging;
    for (uint32_t view = 0; view < VIEWS; view++) {
        w->feeds[view] = lod_malloc(sizeof(lod_feed));
        *w->feeds[view] = (lod_feed){view, .subscription = w};
        forget(w->server.shown[view]);
        forget(w->client.shown[view]);
    }
    for (uint32_t seq = 0; seq < STEPS; seq++) {
        step(w, seq);
        if (burst == 1) {
            merge_all(w, 0);
        } else if ((seq + 1) % burst != 0) {
            continue;
        }
        uint32_t reads = expects_merging ? below(w, most_reads + 1) : most_reads;
        while (reads-- > 0 && read_message(w)) {
        }
    }
    while (read_message(w)) {
    }
    assert_int_equal(w->answered, STEPS);
    assert_memory_equal(&w->client, &w->server, sizeof w->client);
    assert_int_equal(w->entries_read < w->entries_stepped, expects_merging);
    assert_int_equal(w->outbox.tenant->awaited_size, 0);

    for (uint32_t view = 0; view < VIEWS; view++) {
        lod_outbox_close_feed(&w->outbox, w->feeds[view], false);
    }
    lod_outbox_close(&w->outbox);
    assert_int_equal(lod_quota_used(&w->quota, LOD_OUTPUT_MEMORY), 0);
    lod_tenant_release(w->outbox.tenant);
    lod_quota_close(&w->quota);
    lod_sched_close(sched);
    assert_int_equal(uv_run(&w->loop, UV_RUN_DEFAULT), 0);
    assert_int_equal(uv_loop_close(&w->loop), 0);
    wire_arena_close(&w->arena);
    size_t snapshots = w->snapshots_asked;
    test_free(w);
    return snapshots;
}

static void a_quick_reader_gets_every_step(void **state)
{
    (void)state;
    assert_int_equal(play(1, UINT32_MAX, false, SIZE_MAX, 1), 0);
}

static void a_slow_reader_gets_less_and_ends_the_same(void **state)
{
    (void)state;
    for (unsigned short seed = 0; seed < 8; seed++) {
        assert_int_equal(play(seed, seed % 4, true, SIZE_MAX, 1), 0);
    }
}

static void without_room_a_slow_reader_gets_snapshots_and_ends_the_same(void **state)
{
    (void)state;
    for (unsigned short seed = 0; seed < 8; seed++) {
        assert_int_not_equal(play(seed, seed % 4, true, 1 << 20, 1), 0);
    }
}

static void a_burst_merges_before_it_begins_to_go_out(void **state)
{
    (void)state;
    for (unsigned short seed = 0; seed < 4; seed++) {
        assert_int_equal(play(seed, 8, true, SIZE_MAX, 100), 0);
        assert_int_not_equal(play(seed, 8, true, 4 << 20, 100), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quick_reader_gets_every_step),
        cmocka_unit_test(a_slow_reader_gets_less_and_ends_the_same),
        cmocka_unit_test(without_room_a_slow_reader_gets_snapshots_and_ends_the_same),
        cmocka_unit_test(a_burst_merges_before_it_begins_to_go_out),
    };
    return !lod_allocator_install() || cmocka_run_group_tests(tests, NULL, NULL);
}
