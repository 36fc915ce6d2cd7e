/* The whole engine. The client for a running lodd is in <lod/client.h>. */
#ifndef LOD_LOD_H
#define LOD_LOD_H

#include <lod/base.h>
#include <lod/camera.h>
#include <lod/custom.h>
#include <lod/heuristic.h>
#include <lod/pause.h>
#include <lod/scene.h>
#include <lod/view.h>

#endif
