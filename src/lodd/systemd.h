/* What lodd and its service manager tell each other. With no manager, or in a build without
 * libsystemd, no socket is passed and nothing is sent. */
#ifndef LOD_LODD_SYSTEMD_H
#define LOD_LODD_SYSTEMD_H

#include <lod/base.h>

typedef lod_status lodd_passed_fn(void *context, int socket, const char *name, lod_error *error);

/* Calls `passed` for each socket that the manager passed, until that fails. */
lod_status lodd_systemd_sockets(lodd_passed_fn *passed, void *context, lod_error *error);

/* The longest that the manager waits for "WATCHDOG=1", in milliseconds; 0 if it does not. */
uint64_t lodd_systemd_watchdog_ms(void);

/* Sends lines such as "READY=1". See sd_notify(3). */
void lodd_systemd_notify(const char *state);

#endif
