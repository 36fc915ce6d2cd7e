/* The daemon's log: one line for each event, on standard error.
 *
 * Under the journal a line starts with its priority; elsewhere, with the time and its level.
 * Control characters anywhere in a line are escaped, so no text can forge a line or steer a
 * terminal. Every function is safe on any thread, allocates nothing, and leaves errno alone. */
#ifndef LOD_LOG_LOG_H
#define LOD_LOG_LOG_H

#include <lod/base.h>

/* Whatever a client can cause at will belongs at LOD_LOG_DEBUG, so that it cannot flood the log. */
typedef enum lod_log_level {
    LOD_LOG_ERROR,
    LOD_LOG_WARNING,
    LOD_LOG_INFO,
    LOD_LOG_DEBUG,
    LOD_LOG_LEVELS,
} lod_log_level;

/* "error", "warning", "info" and "debug". */
extern const char *const lod_log_level_names[LOD_LOG_LEVELS];

/* Finds out whether standard error leads to the journal. Call it before starting threads. */
void lod_log_init(void);

/* Lines less urgent than `level` are left out. It starts at LOD_LOG_INFO. */
void lod_log_set_level(lod_log_level level);

/* Takes no newline. A line past 2 KiB is cut short. Never pass a secret. */
void lod_log(lod_log_level level, const char *format, ...) LOD_PRINTF(2, 3);

#define lod_log_error(...) lod_log(LOD_LOG_ERROR, __VA_ARGS__)
#define lod_log_warning(...) lod_log(LOD_LOG_WARNING, __VA_ARGS__)
#define lod_log_info(...) lod_log(LOD_LOG_INFO, __VA_ARGS__)
#define lod_log_debug(...) lod_log(LOD_LOG_DEBUG, __VA_ARGS__)

#endif
