/* Pauses in long calls, for a program that has other things to do meanwhile. */
#ifndef LOD_PAUSE_H
#define LOD_PAUSE_H

#include <lod/base.h>

LOD_BEGIN_API

/* A long call invokes `call` after about every 50 microseconds of work, and a short one never does.
 * `call` may block, or return on another thread: the engine holds no lock across it, and keeps
 * nothing in a thread.
 *
 * While `scene_is_readable`, the scene may be read, and other views opened, stepped and closed, as
 * if the long call had not begun. All that must be over before an edit's pause returns. Nothing may
 * change the scene during a pause. All zero is no pause. */
typedef struct lod_pause {
    void (*call)(void *context, bool scene_is_readable);
    void *context;
} lod_pause;

LOD_END_API

#endif
