#include "log/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Within PIPE_BUF, so that lines from several threads never mix. */
    LINE_SIZE = 2048,
    UTF8_MAX = 4,
};

const char *const lod_log_level_names[LOD_LOG_LEVELS] = {
    [LOD_LOG_ERROR] = "error",
    [LOD_LOG_WARNING] = "warning",
    [LOD_LOG_INFO] = "info",
    [LOD_LOG_DEBUG] = "debug",
};

static atomic_int least_urgent = LOD_LOG_INFO;
static bool to_journal;

/* The variable is inherited, so it counts only while it names the stream that we write to. */
void lod_log_init(void)
{
    int saved = errno;
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    to_journal = false;
    if (stream != NULL && fstat(STDERR_FILENO, &status) == 0) {
        char ours[64];
        (void)snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)status.st_dev,
                       (uintmax_t)status.st_ino);
        to_journal = strcmp(stream, ours) == 0;
    }
    errno = saved;
}

void lod_log_set_level(lod_log_level level)
{
    atomic_store(&least_urgent, (int)level);
}

static size_t put_prefix(char *line, lod_log_level level)
{
    static const int priorities[] = {
        [LOD_LOG_ERROR] = LOG_ERR,
        [LOD_LOG_WARNING] = LOG_WARNING,
        [LOD_LOG_INFO] = LOG_INFO,
        [LOD_LOG_DEBUG] = LOG_DEBUG,
    };
    if (to_journal) {
        return (size_t)snprintf(line, LINE_SIZE, "<%d>", priorities[level]);
    }
    time_t now = time(NULL);
    struct tm utc;
    size_t size = strftime(line, LINE_SIZE, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
    return size +
           (size_t)snprintf(line + size, LINE_SIZE - size, " %s: ", lod_log_level_names[level]);
}

static lod_text first_character(const char *string)
{
    size_t size = 1;
    while (size < UTF8_MAX && (string[size] & 0xC0) == 0x80) {
        size++;
    }
    return (lod_text){string, size};
}

/* Appends the escaped message and a newline, and returns the line's new size. */
static size_t put_message(char *line, size_t size, const char *message)
{
    static const char cut[] = "...\n";
    while (*message != '\0') {
        lod_text character = first_character(message);
        lod_quoted quoted = lod_quote(character);
        if (size + strlen(quoted.text) + sizeof cut > LINE_SIZE) {
            break;
        }
        size = (size_t)(stpcpy(line + size, quoted.text) - line);
        message += character.size;
    }
    return (size_t)(stpcpy(line + size, *message == '\0' ? "\n" : cut) - line);
}

void lod_log(lod_log_level level, const char *format, ...)
{
    if ((int)level > atomic_load(&least_urgent)) {
        return;
    }
    int saved = errno;
    char message[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    char line[LINE_SIZE];
    size_t size = put_message(line, put_prefix(line, level), message);
    while (write(STDERR_FILENO, line, size) < 0 && errno == EINTR) {
    }
    errno = saved;
}
