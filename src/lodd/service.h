/* The server, its HTTP face and its listeners, put together as a setup says.
 *
 * Each function that gives false has logged why. */
#ifndef LOD_LODD_SERVICE_H
#define LOD_LODD_SERVICE_H

#include "lodd/listeners.h"
#include "plugin/plugins.h"

enum {
    LODD_FIXED_KEYS = 6
};

/* Set the first two members, and zero the rest. */
typedef struct lodd_service {
    lodd_served_fn *reloaded;
    void *context;

    lodd_setup *setup;
    lodd_setup *next_setup; /* while it reloads */
    bool is_stopping;
    lod_plugins plugins;
    lodd_listeners listeners;
    char *state_dir;
    char *database_url, *type_names; /* with a database; copies, since a reload ends the setup */
    lod_secret database_password;
    lod_server *server;
    lod_http *http;
    uint32_t fixed[LODD_FIXED_KEYS]; /* hashes of the settings that a reload cannot change */
    bool lost_data;                  /* the store could not be flushed */
} lodd_service;

/* For LODD_CHECK it opens no store and binds nothing. Stop and free it after a failure too. */
bool lodd_service_start(lodd_service *service, uv_loop_t *loop, const lodd_options *options);

/* Takes over `setup`, and puts all of it into effect or none. Then calls `reloaded`, which may be
 * at once. One reload may be under way at a time. */
void lodd_service_reload(lodd_service *service, lodd_setup *setup);

/* Begins to stop. When the loop has run dry, free it. */
void lodd_service_stop(lodd_service *service);
void lodd_service_free(lodd_service *service);

#endif
