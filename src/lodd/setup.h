/* All that a start or a reload takes from the disk: the configuration, and the tokens, certificate
 * and scenes that it names. Any thread may load one. */
#ifndef LOD_LODD_SETUP_H
#define LOD_LODD_SETUP_H

#include "access/secret.h"
#include "access/tls.h"
#include "document/document.h"
#include "http/guard.h"
#include "lodd/options.h"
#include "lodd/scenes.h"

typedef struct lodd_setup {
    document_file file;
    lodd_config config; /* with the command line applied */
    lod_guard guard;
    lod_tokens *tokens;
    lod_tls_context *tls;
    lodd_scenes scenes;
    lod_secret database_password; /* empty if libpq is to find it */
} lodd_setup;

/* Borrows `options`. On failure it logs why, and gives NULL.
 *
 * `current` is the setup in force, or NULL at the start. A higher limit on memory applies at once,
 * so that one reload can both make room and fill it; put it back if the setup is not taken. */
lodd_setup *lodd_setup_load(const lodd_options *options, const lodd_setup *current);
void lodd_setup_destroy(lodd_setup *setup); /* NULL is allowed */

/* Logs an error whose place is in the configuration file, with line and column. Gives false. */
bool lodd_setup_complain(const lodd_setup *setup, const lod_error *error);

#endif
