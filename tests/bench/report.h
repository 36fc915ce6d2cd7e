/* Clocks, failures and the rows that the benchmark prints. */
#ifndef LOD_BENCH_REPORT_H
#define LOD_BENCH_REPORT_H

#include <lod/base.h>

/* Calls that take `&error` share this one. These end the program on a failure. */
extern lod_error error;
void must(lod_status status);
void *must_have(void *pointer);
_Noreturn void die(const char *format, ...) LOD_PRINTF(1, 2);

/* In seconds. Processor time is that of this thread. */
double wall_time(void);
double processor_time(void);
void rest(double duration);

/* A short text, for use as `seconds(x).text`. */
typedef struct figure {
    char text[32];
} figure;

figure seconds(double value);
figure bytes(double value);
figure times(double ratio);
figure amount(double value);

/* Notes a target, which must be reached or not passed, for the summary at the end. */
void want_at_least(double got, double target_value, figure (*as)(double), const char *format, ...)
    LOD_PRINTF(4, 5);
void want_at_most(double got, double target_value, figure (*as)(double), const char *format, ...)
    LOD_PRINTF(4, 5);
void print_targets(void);

/* Starts a Markdown table. `columns` are separated by " | ". */
void print_heading(const char *title, const char *columns);

#endif
