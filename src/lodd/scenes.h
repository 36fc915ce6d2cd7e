/* Scene files: read on any thread, then given to the server on the loop's. */
#ifndef LOD_LODD_SCENES_H
#define LOD_LODD_SCENES_H

#include "lodd/config.h"
#include "server/server.h"

/* All zero is none. */
typedef struct lodd_scenes {
    struct lodd_scene_document *documents;
    lod_file_scene *list;
    size_t count;
} lodd_scenes;

/* Borrows `files`. Logs the first fault of each bad file, and gives false if there was any. Close
 * `scenes` either way. */
bool lodd_scenes_read(lodd_scenes *scenes, lodd_scene_files files);

/* Makes these the server's file scenes; or logs why not, changes nothing and gives false. */
bool lodd_scenes_serve(const lodd_scenes *scenes, lod_server *server, const lod_limits *limits);

void lodd_scenes_close(lodd_scenes *scenes);

#endif
