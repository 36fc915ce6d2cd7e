#include "report.h"

#include "base/array.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

lod_error error;

typedef struct target {
    char what[128];
    figure got, wanted;
    bool at_least, met;
} target;

static LOD_ARRAY(target) targets;

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("lod-bench: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void must(lod_status status)
{
    if (status != LOD_OK) {
        die("%s", lod_error_message(&error).text);
    }
}

void *must_have(void *pointer)
{
    if (pointer == NULL) {
        die("out of memory");
    }
    return pointer;
}

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double wall_time(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double processor_time(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void rest(double duration)
{
    time_t whole = (time_t)duration;
    nanosleep(&(struct timespec){whole, (long)((duration - (double)whole) * 1e9)}, NULL);
}

static figure with_unit(double value, const char *unit)
{
    figure out;
    int decimals = value >= 100 || value == (double)(long)value ? 0 : value >= 10 ? 1 : 2;
    (void)snprintf(out.text, sizeof out.text, "%.*f%s", decimals, value, unit);
    return out;
}

figure seconds(double value)
{
    return value >= 1      ? with_unit(value, " s")
           : value >= 1e-3 ? with_unit(value * 1e3, " ms")
           : value >= 1e-6 ? with_unit(value * 1e6, " µs")
                           : with_unit(value * 1e9, " ns");
}

figure bytes(double value)
{
    return value >= 0x1p20   ? with_unit(value / 0x1p20, " MiB")
           : value >= 0x1p10 ? with_unit(value / 0x1p10, " KiB")
                             : with_unit(value, " B");
}

figure times(double ratio)
{
    return with_unit(ratio, "×");
}

figure amount(double value)
{
    return value >= 1e6   ? with_unit(value / 1e6, "M")
           : value >= 1e3 ? with_unit(value / 1e3, "k")
                          : with_unit(value, "");
}

LOD_PRINTF(2, 0) static void note(target row, const char *format, va_list arguments)
{
    (void)vsnprintf(row.what, sizeof row.what, format, arguments);
    must_have(lod_array_push(&targets, row) ? &targets : NULL);
}

void want_at_least(double got, double target_value, figure (*as)(double), const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note((target){"", as(got), as(target_value), true, got >= target_value}, format, arguments);
    va_end(arguments);
}

void want_at_most(double got, double target_value, figure (*as)(double), const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note((target){"", as(got), as(target_value), false, got <= target_value}, format, arguments);
    va_end(arguments);
}

void print_heading(const char *title, const char *columns)
{
    printf("\n### %s\n\n| %s |\n| --- |", title, columns);
    for (const char *at = columns; *at != '\0'; at++) {
        printf("%s", *at == '|' ? " --- |" : "");
    }
    printf("\n");
}

void print_targets(void)
{
    if (targets.count > 0) {
        print_heading("Targets", "What | Reached | Target | Met");
    }
    for (size_t at = 0; at < targets.count; at++) {
        const target *row = &targets.at[at];
        printf("| %s | %s | %s %s | %s |\n", row->what, row->got.text, row->at_least ? "≥" : "≤",
               row->wanted.text, row->met ? "yes" : "**no**");
    }
}
