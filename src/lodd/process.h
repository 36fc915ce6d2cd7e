/* What lodd takes from the process that it was started as. */
#ifndef LOD_LODD_PROCESS_H
#define LOD_LODD_PROCESS_H

#include "lodd/config.h"

/* Installs the allocator, ignores the signals of failed writes, and fills any closed standard
 * descriptor, so that no socket or database takes its number and receives the log. */
bool lodd_process_prepare(void);

/* Asks for short time slices for this thread, and not for those that it starts. Its share of the
 * processor stays the same, but from Linux 6.12 it no longer waits for a worker's slice to end. */
void lodd_process_shorten_slices(void);

/* Raises the limit on open files as far towards `connections` as the system allows. */
void lodd_process_fit_file_limit(size_t connections);

/* Logs it if that limit is too low. */
void lodd_process_check_file_limit(size_t connections);

/* The configured folder, else systemd's, else the user's; NULL for memory alone. The caller frees
 * it. */
lod_status lodd_process_state_dir(const lodd_config *config, char **path, lod_error *error);

#endif
