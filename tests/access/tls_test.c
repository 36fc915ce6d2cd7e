#include "access/tls.h"
#include "base/array.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* Self-signed, so each is its own authority. */
#define CERTIFY(name)                                                                           \
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=" name      \
    " -addext subjectAltName=DNS:lodd.test,IP:127.0.0.1 -keyout " name ".key -out " name ".crt" \
    " 2>/dev/null"

static char directory[] = "/tmp/lod-tls-XXXXXX";
static lod_error error;

static int make_certificates(void **state)
{
    (void)state;
    return mkdtemp(directory) == NULL || chdir(directory) != 0 || system(CERTIFY("ours")) != 0 ||
           system(CERTIFY("other")) != 0 ||
           system("openssl pkey -in ours.key -aes256 -passout pass:word -out locked.key") != 0;
}

static int remove_certificates(void **state)
{
    (void)state;
    const char *files[] = {"ours.key", "ours.crt", "other.key", "other.crt", "locked.key"};
    for (size_t at = 0; at < LOD_COUNT_OF(files); at++) {
        unlink(files[at]);
    }
    return rmdir(directory);
}

typedef struct pair {
    lod_tls *server, *client;
} pair;

/* The contexts are gone before the filters are used, as after a reload. */
static pair open_pair(const char *ca_file, bool verify, const char *host)
{
    lod_tls_context *serving, *asking;
    pair made;
    assert_int_equal(lod_tls_server_context("ours.crt", "ours.key", &serving, &error), LOD_OK);
    assert_int_equal(lod_tls_client_context(ca_file, verify, &asking, &error), LOD_OK);
    assert_int_equal(lod_tls_create(serving, NULL, &made.server, &error), LOD_OK);
    assert_int_equal(lod_tls_create(asking, host, &made.client, &error), LOD_OK);
    lod_tls_context_destroy(serving);
    lod_tls_context_destroy(asking);
    return made;
}

static void close_pair(pair both)
{
    lod_tls_destroy(both.server);
    lod_tls_destroy(both.client);
}

static char received[1 << 18];
static size_t received_size;

/* Carries all output across, `piece` bytes at a time, into `received`. */
static lod_status carry(lod_tls *from, lod_tls *to, size_t piece)
{
    received_size = 0;
    for (lod_text output; (output = lod_tls_output(from)).size > 0;) {
        size_t size = output.size < piece ? output.size : piece;
        assert_int_equal(lod_tls_feed(to, output.data, size, &error), LOD_OK);
        lod_tls_sent(from, size);
        do {
            if (lod_tls_read(to, received + received_size, 1000, &size, &error) != LOD_OK) {
                return error.status;
            }
            received_size += size;
        } while (size > 0);
    }
    return LOD_OK;
}

static lod_status shake_hands(pair both, size_t piece)
{
    for (int round = 0; round < 2; round++) {
        if (carry(both.client, both.server, piece) != LOD_OK ||
            carry(both.server, both.client, piece) != LOD_OK) {
            return error.status;
        }
    }
    assert_true(lod_tls_is_ready(both.client) && lod_tls_is_ready(both.server));
    return LOD_OK;
}

static void bytes_pass_however_they_are_split(void **state)
{
    (void)state;
    static char message[100000];
    for (size_t at = 0; at < sizeof message; at++) {
        message[at] = (char)(at % 101);
    }
    const size_t pieces[] = {1, 1500, SIZE_MAX};
    for (size_t at = 0; at < LOD_COUNT_OF(pieces); at++) {
        pair both = open_pair("ours.crt", true, "lodd.test");
        assert_int_equal(lod_tls_write(both.client, "early", 5, &error), LOD_CONFLICT);
        assert_int_equal(shake_hands(both, pieces[at]), LOD_OK);

        assert_int_equal(lod_tls_write(both.server, message, sizeof message, &error), LOD_OK);
        lod_text output = lod_tls_output(both.server);
        assert_null(memmem(output.data, output.size, message, 32));
        assert_false(lod_tls_has_ended(both.client));
        lod_tls_end(both.server);
        assert_int_equal(carry(both.server, both.client, pieces[at]), LOD_OK);
        assert_int_equal(received_size, sizeof message);
        assert_memory_equal(received, message, sizeof message);
        assert_true(lod_tls_has_ended(both.client));
        close_pair(both);
    }
}

static void a_client_checks_the_authority_and_the_host(void **state)
{
    (void)state;
    const struct {
        const char *ca_file;
        bool verify;
        const char *host, *refusal;
    } cases[] = {
        {"ours.crt", true, "127.0.0.1", NULL},
        {"ours.crt", true, "LODD.test", NULL},
        {"ours.crt", true, "other.test", "hostname mismatch"},
        {"ours.crt", true, "127.0.0.2", "IP address mismatch"},
        {"other.crt", true, "lodd.test", "self-signed"},
        {NULL, true, "lodd.test", "self-signed"},
        {NULL, false, "other.test", NULL},
    };
    for (size_t at = 0; at < LOD_COUNT_OF(cases); at++) {
        pair both = open_pair(cases[at].ca_file, cases[at].verify, cases[at].host);
        const char *refusal = cases[at].refusal;
        assert_int_equal(shake_hands(both, SIZE_MAX), refusal ? LOD_UNAUTHORIZED : LOD_OK);
        assert_true(refusal == NULL || strstr(error.cause, refusal) != NULL);
        close_pair(both);
    }
}

static void plain_or_altered_bytes_are_refused(void **state)
{
    (void)state;
    pair both = open_pair("ours.crt", true, "lodd.test");
    size_t size;
    assert_int_equal(lod_tls_feed(both.server, "\x94\x00\x01\xA4ping\x90", 9, &error),
                     LOD_UNAVAILABLE);
    assert_non_null(strstr(error.cause, "does not speak TLS"));
    close_pair(both);

    both = open_pair("ours.crt", true, "lodd.test");
    assert_int_equal(shake_hands(both, SIZE_MAX), LOD_OK);
    assert_int_equal(lod_tls_write(both.client, "hello", 5, &error), LOD_OK);
    lod_text output = lod_tls_output(both.client);
    memcpy(received, output.data, output.size);
    received[output.size - 1] ^= 1;
    assert_int_equal(lod_tls_feed(both.server, received, output.size, &error), LOD_OK);
    assert_int_equal(lod_tls_read(both.server, received, 100, &size, &error), LOD_UNAVAILABLE);
    close_pair(both);
}

static void a_bad_certificate_or_key_is_named(void **state)
{
    (void)state;
    const char *cases[][4] = {
        {"absent.crt", "ours.key", "tls.certificate", "No such file"},
        {"ours.key", "ours.key", "tls.certificate", "PEM certificate"},
        {"ours.crt", "ours.crt", "tls.key", "PEM private key"},
        {"ours.crt", "other.key", "tls.key", "is not the key of"},
        {"ours.crt", "locked.key", "tls.key", "passphrase"},
        {"ours.crt", "-----BEGIN PRIVATE KEY-----\nMIGH", "tls.key", "not its text"},
    };
    for (size_t at = 0; at < LOD_COUNT_OF(cases); at++) {
        lod_tls_context *context;
        assert_int_equal(lod_tls_server_context(cases[at][0], cases[at][1], &context, &error),
                         LOD_BAD_REQUEST);
        assert_string_equal(error.place, cases[at][2]);
        assert_non_null(strstr(error.cause, cases[at][3]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_pass_however_they_are_split),
        cmocka_unit_test(a_client_checks_the_authority_and_the_host),
        cmocka_unit_test(plain_or_altered_bytes_are_refused),
        cmocka_unit_test(a_bad_certificate_or_key_is_named),
    };
    return cmocka_run_group_tests(tests, make_certificates, remove_certificates);
}
