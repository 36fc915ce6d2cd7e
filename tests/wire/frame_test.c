#include "wire/frame.h"
#include "wire/message.h"
#include "wire/support.h"

static lod_error error;

static lod_status scan(lod_text bytes, size_t *size)
{
    wire_scanner scanner = {0};
    return wire_scan(&scanner, bytes, WIRE_MAX_MESSAGE_SIZE, size, &error);
}

/* One value of each of MessagePack's formats. */
static const char every_format[] =
    "\x93\x02\xa1x\xdc\x00\x24"
    "\x05\xff\x80\x90\xa2hi\xc0\xc2\xc3"
    "\xc4\x01z\xc5\x00\x01z\xc6\x00\x00\x00\x01z"
    "\xc7\x01\x05z\xc8\x00\x01\x05z\xc9\x00\x00\x00\x01\x05z"
    "\xcazzzz\xcbzzzzzzzz"
    "\xccz\xcdzz\xcezzzz\xcfzzzzzzzz\xd0z\xd1zz\xd2zzzz\xd3zzzzzzzz"
    "\xd4\x05z\xd5\x05zz\xd6\x05zzzz\xd7\x05zzzzzzzz\xd8\x05zzzzzzzzzzzzzzzz"
    "\xd9\x01z\xda\x00\x01z\xdb\x00\x00\x00\x01z"
    "\xdc\x00\x01\x01\xdd\x00\x00\x00\x01\x01\xde\x00\x01\x01\x01\xdf\x00\x00\x00\x01\x02\x03";

static void finds_the_end_however_it_is_split(void **state)
{
    (void)state;
    lod_text whole = BYTES(every_format);
    wire_arena arena;
    wire_value value;
    assert_true(wire_arena_init(&arena, WIRE_ARENA_SMALL));
    assert_int_equal(wire_unpack(&arena, whole, &value, &error), LOD_OK);
    wire_arena_close(&arena);

    wire_scanner scanner = {0};
    for (size_t split = 0; split < whole.size; split++) {
        size_t size = 1;
        assert_int_equal(wire_scan(&scanner, (lod_text){whole.data, split}, 999, &size, &error),
                         LOD_OK);
        assert_int_equal(size, 0);
        assert_int_equal(wire_scan(&scanner, whole, 999, &size, &error), LOD_OK);
        assert_int_equal(size, whole.size);
        assert_int_equal(scanner.found_values, 1 + 3 + 36 + 6);
    }
}

static void a_kept_value_outlasts_its_bytes_and_its_arena(void **state)
{
    (void)state;
    char bytes[sizeof every_format];
    wire_arena first;
    wire_arena second;
    wire_value value;
    wire_buffer before = {0};
    wire_buffer after = {0};
    memcpy(bytes, every_format, sizeof bytes);
    assert_true(wire_arena_init(&first, WIRE_ARENA_SMALL) && wire_arena_init(&second, 64));
    assert_int_equal(wire_unpack(&first, BYTES(bytes), &value, &error), LOD_OK);
    wire_pack_value(&before, &value);

    assert_true(wire_keep_value(&second, &value));
    memset(bytes, 0, sizeof bytes);
    wire_arena_close(&first);
    wire_pack_value(&after, &value);
    assert_true(lod_text_equal(wire_buffer_bytes(&before), wire_buffer_bytes(&after)));
    wire_arena_close(&second);
    wire_buffer_free(&before);
    wire_buffer_free(&after);
}

static void stops_before_the_next_message(void **state)
{
    (void)state;
    size_t size = 0;
    assert_int_equal(scan(BYTES("\x93\x02\xa1x\x90\x93\x02"), &size), LOD_OK);
    assert_int_equal(size, 5);
}

static void turns_away_other_protocols_at_once(void **state)
{
    (void)state;
    const lod_text garbage[] = {BYTES("G"),    BYTES("\x16"),         BYTES("\x92"),
                                BYTES("\x83"), BYTES("\xdc\x00\x05"), BYTES("\x93\xc1")};
    for (size_t i = 0; i < LOD_COUNT_OF(garbage); i++) {
        size_t size = 0;
        assert_int_equal(scan(garbage[i], &size), LOD_BAD_REQUEST);
    }
}

static void refuses_a_claim_from_its_header_alone(void **state)
{
    (void)state;
    const lod_text claims[] = {
        BYTES("\x93\xdd\x10\x00\x00\x00"),
        BYTES("\x93\xdf\xff\xff\xff\xff"),
        BYTES("\x93\xdb\x01\x00\x00\x00"),
        BYTES("\x93\xc6\xff\xff\xff\xff"),
        BYTES("\x93\xc9\x01\x00\x00\x00"),
        /* Within the size, but too many values: at once, and bit by bit. */
        BYTES("\x93\xdd\x00\x40\x00\x00"),
        BYTES("\x93\xdd\x00\x20\x00\x00\xdd\x00\x20\x00\x00"),
    };
    for (size_t i = 0; i < LOD_COUNT_OF(claims); i++) {
        size_t size = 0;
        assert_int_equal(scan(claims[i], &size), LOD_LIMIT);
    }
}

static void takes_exactly_the_size_limit(void **state)
{
    (void)state;
    lod_text whole = BYTES(every_format);
    size_t size = 0;
    assert_int_equal(wire_scan(&(wire_scanner){0}, whole, whole.size, &size, &error), LOD_OK);
    assert_int_equal(wire_scan(&(wire_scanner){0}, whole, whole.size - 1, &size, &error),
                     LOD_LIMIT);
}

static void heeds_a_limit_lowered_within_a_message(void **state)
{
    (void)state;
    lod_text whole = BYTES(every_format);
    wire_scanner scanner = {0};
    size_t size = 0;
    assert_int_equal(wire_scan(&scanner, (lod_text){whole.data, 50}, 999, &size, &error), LOD_OK);
    assert_int_equal(wire_scan(&scanner, whole, 40, &size, &error), LOD_LIMIT);
}

static void takes_just_the_depth_that_unpacks(void **state)
{
    (void)state;
    char bytes[64] = "\x93\x02\xa0";
    wire_arena arena;
    wire_value value;
    assert_true(wire_arena_init(&arena, WIRE_ARENA_SMALL));
    for (size_t depth = WIRE_MAX_DEPTH; depth <= WIRE_MAX_DEPTH + 1; depth++) {
        memset(bytes + 3, 0x91, depth - 2);
        bytes[depth + 1] = (char)0x90;
        lod_text nested = {bytes, depth + 2};
        size_t size = 0;
        assert_int_equal(scan(nested, &size), depth == WIRE_MAX_DEPTH ? LOD_OK : LOD_LIMIT);
        assert_int_equal(wire_unpack(&arena, nested, &value, &error) == LOD_OK, size > 0);
    }
    wire_arena_close(&arena);
}

static void a_record_is_exactly_one_value(void **state)
{
    (void)state;
    assert_int_equal(wire_scan_value(BYTES("\x81\x01\xa1x"), &error), LOD_OK);
    const lod_text broken[] = {BYTES(""), BYTES("\x81\x01"), BYTES("\x01\x01"), BYTES("\xa2x"),
                               BYTES("\xdd\xff\xff\xff\xff")};
    for (size_t i = 0; i < LOD_COUNT_OF(broken); i++) {
        assert_int_equal(wire_scan_value(broken[i], &error), LOD_BAD_REQUEST);
    }
}

static void skips_a_message_however_it_is_split(void **state)
{
    (void)state;
    wire_skipper skipper = {0};
    lod_text whole = BYTES(every_format);
    for (size_t split = 0; split < whole.size; split++) {
        size_t first = 0;
        size_t second = 0;
        bool is_done = true;
        assert_int_equal(
            wire_skip(&skipper, (lod_text){whole.data, split}, &first, &is_done, &error), LOD_OK);
        assert_true(!is_done && first <= split && first + 4 >= split);
        /* The string's NUL stands for the next message. */
        lod_text rest = {whole.data + first, whole.size + 1 - first};
        assert_int_equal(wire_skip(&skipper, rest, &second, &is_done, &error), LOD_OK);
        assert_true(is_done && first + second == whole.size);
    }
}

static void skips_any_size_and_depth(void **state)
{
    (void)state;
    static char filler[1 << 16];
    memset(filler, 0x91, sizeof filler);
    lod_text block = {filler, sizeof filler};
    wire_skipper skipper = {0};
    size_t used = 0;
    bool is_done = false;
    assert_int_equal(wire_skip(&skipper, block, &used, &is_done, &error), LOD_OK);
    assert_int_equal(wire_skip(&skipper, BYTES("\xdb\x80\0\0\0"), &used, &is_done, &error), LOD_OK);
    size_t blocks = 0;
    for (; !is_done; blocks++) {
        assert_int_equal(wire_skip(&skipper, block, &used, &is_done, &error), LOD_OK);
        assert_int_equal(used, block.size);
    }
    assert_int_equal(blocks, 1 << 15);
    assert_int_equal(wire_skip(&skipper, BYTES("\x93\xc1"), &used, &is_done, &error),
                     LOD_BAD_REQUEST);
}

static void peeks_at_the_start_of_a_message(void **state)
{
    (void)state;
    wire_message message;
    lod_text request = BYTES("\xdc\x00\x04\x00\xcd\x01\x02\xa4ping");
    for (size_t size = 0; size < request.size; size++) {
        assert_false(wire_message_peek((lod_text){request.data, size}, &message));
    }
    assert_true(wire_message_peek(request, &message));
    assert_true(message.kind == WIRE_REQUEST && message.id == 0x102);
    assert_text(message.method, "ping");

    assert_true(wire_message_peek(BYTES("\x93\x02\xa1x\xdd\xff"), &message));
    assert_int_equal(message.kind, WIRE_NOTIFICATION);
    assert_text(message.method, "x");
    assert_false(wire_message_peek(BYTES("\x94\x01\x01\xc0\xc0"), &message));
    assert_false(wire_message_peek(BYTES("\x93\x02\x91\x01\x90"), &message));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_end_however_it_is_split),
        cmocka_unit_test(a_kept_value_outlasts_its_bytes_and_its_arena),
        cmocka_unit_test(stops_before_the_next_message),
        cmocka_unit_test(turns_away_other_protocols_at_once),
        cmocka_unit_test(refuses_a_claim_from_its_header_alone),
        cmocka_unit_test(takes_exactly_the_size_limit),
        cmocka_unit_test(heeds_a_limit_lowered_within_a_message),
        cmocka_unit_test(takes_just_the_depth_that_unpacks),
        cmocka_unit_test(a_record_is_exactly_one_value),
        cmocka_unit_test(skips_a_message_however_it_is_split),
        cmocka_unit_test(skips_any_size_and_depth),
        cmocka_unit_test(peeks_at_the_start_of_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
