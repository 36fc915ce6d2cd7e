/* Our check of UTF-8 against OpenSSL's. */
#include "wire/utf8.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <openssl/asn1.h>

static bool is_utf8_to_openssl(const unsigned char *bytes, int size)
{
    unsigned long character = 0;
    int used = 0;
    while (size > 0 && (used = UTF8_getc(bytes, size, &character)) > 0) {
        bytes += used;
        size -= used;
    }
    return size == 0;
}

/* The first two bytes settle a character's range. The rest need only be continuations. */
static void every_first_two_bytes_and_every_kind_of_the_rest(void **state)
{
    (void)state;
    static const unsigned char rest[] = {0x7F, 0x80, 0xBF, 0xC0};
    for (unsigned n = 0; n < 1U << 20; n++) {
        unsigned char bytes[] = {n & 0xFF, n >> 8 & 0xFF, rest[n >> 16 & 3], rest[n >> 18]};
        for (int size = 1; size <= 4; size++) {
            if (wire_is_utf8((lod_text){(char *)bytes, (size_t)size}) !=
                is_utf8_to_openssl(bytes, size)) {
                fail_msg("%d of %02x %02x %02x %02x", size, bytes[0], bytes[1], bytes[2], bytes[3]);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_first_two_bytes_and_every_kind_of_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
