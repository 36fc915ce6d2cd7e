/* Passes the catalog's changes on to the views and followers of each scene. */
#ifndef LOD_SESSION_AUDIENCE_H
#define LOD_SESSION_AUDIENCE_H

#include "session/model.h"

/* That of a scene which exists, made if need be. It lasts until the scene is dropped and its views
 * are closed. */
lod_status lod_audience_get(lod_sessions *sessions, lod_text scene, lod_audience **audience,
                            lod_error *error);

lod_catalog_observer lod_audience_observe;

#endif
