/* The daemon's life: it starts, reloads on SIGHUP, and stops on SIGTERM or SIGINT. */
#ifndef LOD_LODD_DAEMON_H
#define LOD_LODD_DAEMON_H

#include "lodd/options.h"

/* Serves until told to stop or, for LODD_CHECK, stops at once. If it gives false, it has logged
 * why. */
bool lodd_daemon_run(const lodd_options *options);

#endif
