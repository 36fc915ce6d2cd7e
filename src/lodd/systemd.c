#include "lodd/systemd.h"

#if LOD_SYSTEMD

#include "log/log.h"

#include <stdlib.h>
#include <string.h>
#include <systemd/sd-daemon.h>

lod_status lodd_systemd_sockets(lodd_passed_fn *passed, void *context, lod_error *error)
{
    char **names = NULL;
    int count = sd_listen_fds_with_names(true, &names);
    if (count < 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot take the passed sockets: %s",
                        strerror(-count));
    }
    lod_status status = LOD_OK;
    for (int i = 0; i < count; i++) {
        if (status == LOD_OK) {
            status = passed(context, SD_LISTEN_FDS_START + i, names[i], error);
        }
        free(names[i]);
    }
    free(names);
    return status;
}

uint64_t lodd_systemd_watchdog_ms(void)
{
    uint64_t microseconds = 0;
    return sd_watchdog_enabled(false, &microseconds) > 0 ? (microseconds + 999) / 1000 : 0;
}

void lodd_systemd_notify(const char *state)
{
    int result = sd_notify(false, state);
    if (result < 0) {
        lod_log_warning("cannot notify the service manager: %s", strerror(-result));
    }
}

#else

lod_status lodd_systemd_sockets(lodd_passed_fn *passed, void *context, lod_error *error)
{
    (void)passed;
    (void)context;
    (void)error;
    return LOD_OK;
}

uint64_t lodd_systemd_watchdog_ms(void)
{
    return 0;
}

void lodd_systemd_notify(const char *state)
{
    (void)state;
}

#endif
