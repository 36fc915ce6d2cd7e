#include "log/log.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static int real_stderr;
static int pipe_ends[2];

static int capture(void **state)
{
    (void)state;
    real_stderr = dup(STDERR_FILENO);
    lod_log_set_level(LOD_LOG_INFO);
    return pipe(pipe_ends) != 0 || dup2(pipe_ends[1], STDERR_FILENO) < 0;
}

/* Ends the capture first, so that a failed assertion can be seen. */
static const char *captured(void)
{
    static char text[8192];
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    close(pipe_ends[1]);
    ssize_t size = read(pipe_ends[0], text, sizeof text - 1);
    close(pipe_ends[0]);
    text[size < 0 ? 0 : size] = '\0';
    return text;
}

static void name_journal(ino_t inode_offset)
{
    struct stat status;
    fstat(STDERR_FILENO, &status);
    char stream[64];
    (void)snprintf(stream, sizeof stream, "%ju:%ju", (uintmax_t)status.st_dev,
                   (uintmax_t)(status.st_ino + inode_offset));
    setenv("JOURNAL_STREAM", stream, true);
    lod_log_init();
}

static void the_journal_gets_priorities(void **state)
{
    (void)state;
    name_journal(0);
    lod_log_error("a");
    lod_log_warning("b");
    lod_log_info("%d", 3);
    lod_log_debug("left out");
    lod_log_set_level(LOD_LOG_DEBUG);
    lod_log_debug("d");
    assert_string_equal(captured(), "<3>a\n<4>b\n<6>3\n<7>d\n");
}

static void another_stream_gets_time_and_level(void **state)
{
    (void)state;
    name_journal(1);
    errno = EDOM;
    lod_log_warning("careful");
    int after = errno;
    const char *line = captured();
    assert_int_equal(after, EDOM);
    assert_int_equal(line[strlen("2000-01-01")], 'T');
    assert_string_equal(line + strlen("2000-01-01T00:00:00"), "Z warning: careful\n");
}

static void text_cannot_forge_a_line(void **state)
{
    (void)state;
    name_journal(0);
    lod_log_info("%s", "caf\xc3\xa9\n<0>x\x1b[2J\xc2\x9b");
    assert_string_equal(captured(), "<6>caf\xc3\xa9\\x0a<0>x\\x1b[2J\\x9b\n");
}

static void a_long_line_is_cut_between_characters(void **state)
{
    (void)state;
    char euros[3001] = "";
    for (char *end = euros; end < euros + 3000;) {
        end = stpcpy(end, "\xe2\x82\xac");
    }
    name_journal(0);
    lod_log_info("%s", euros);
    const char *line = captured();
    assert_in_range(strlen(line), 2000, 2048);
    assert_string_equal(line + strlen(line) - 7, "\xe2\x82\xac...\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_journal_gets_priorities, capture),
        cmocka_unit_test_setup(another_stream_gets_time_and_level, capture),
        cmocka_unit_test_setup(text_cannot_forge_a_line, capture),
        cmocka_unit_test_setup(a_long_line_is_cut_between_characters, capture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
