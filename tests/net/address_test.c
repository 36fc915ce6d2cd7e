/* Addresses. Only numeric ones are resolved, so nothing is looked up. */
#include "base/array.h"
#include "net/address.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static lod_error error;

static void each_form_is_parsed(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        net_address expected;
    } cases[] = {
        {"lod.example:7461", {NET_TCP, "lod.example", 7461}},
        {"[fe80::1%eth0]:0", {NET_TCP, "fe80::1%eth0", 0}},
        {"tls://[::1]:65535", {NET_TLS, "::1", 65535}},
        {"unix:/run/a:1", {NET_UNIX, "/run/a:1"}},
    };
    for (size_t at = 0; at < LOD_COUNT_OF(cases); at++) {
        net_address address;
        assert_int_equal(net_address_parse(cases[at].text, &address, &error), LOD_OK);
        assert_int_equal(address.scheme, cases[at].expected.scheme);
        assert_string_equal(address.host, cases[at].expected.host);
        assert_int_equal(address.port, cases[at].expected.port);
    }
}

static void a_bad_one_is_given_its_cause(void **state)
{
    (void)state;
    char long_path[200] = "unix:";
    char long_host[300] = "";
    memset(long_path + 5, 'x', 108);
    memcpy((char *)memset(long_host, 'x', 256) + 256, ":1", 3);
    const char *cases[][2] = {
        {"", "expected"},           {"7461", "expected"},    {":1", "expected"},
        {"[]:1", "expected"},       {"::1:1", "expected"},   {"[::1]", "expected"},
        {"http://a:1", "expected"}, {long_host, "expected"}, {"a:", "a port"},
        {"a:65536", "a port"},      {"a:-1", "a port"},      {"a:1/", "a port"},
        {"unix:", "not 0"},         {long_path, "not 108"},  {"tls://a:1", "without tls://"},
    };
    for (size_t at = 0; at < LOD_COUNT_OF(cases); at++) {
        net_endpoint endpoint;
        assert_int_equal(net_listen_endpoint(cases[at][0], &endpoint, &error), LOD_BAD_REQUEST);
        assert_non_null(strstr(error.cause, cases[at][1]));
    }
}

static void endpoints_print_as_written_and_know_if_they_are_local(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        bool is_local;
    } cases[] = {
        {"127.9.0.1:80", true},
        {"[::1]:0", true},
        {"[::ffff:127.0.0.1]:1", true},
        {"unix:a b", true},
        {"0.0.0.0:1", false},
        {"[::]:1", false},
        {"[::ffff:192.0.2.1]:1", false},
    };
    for (size_t at = 0; at < LOD_COUNT_OF(cases); at++) {
        net_endpoint endpoint;
        assert_int_equal(net_listen_endpoint(cases[at].text, &endpoint, &error), LOD_OK);
        assert_string_equal(net_endpoint_format(&endpoint).text, cases[at].text);
        assert_int_equal(net_endpoint_is_local(&endpoint), cases[at].is_local);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_is_parsed),
        cmocka_unit_test(a_bad_one_is_given_its_cause),
        cmocka_unit_test(endpoints_print_as_written_and_know_if_they_are_local),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
