/* Has stale views repeat their last cameras, in the time that clients' own cameras leave. One edit
 * can make thousands stale, and a camera that came meanwhile would wait behind the steps of them
 * all. This way it takes the place of its view's. */
#ifndef LOD_SESSION_REPEAT_H
#define LOD_SESSION_REPEAT_H

#include "session/model.h"

void lod_repeats_init(lod_sessions *sessions);

/* Starts as many as there is time for. Call it when one has ended. */
void lod_repeats_go_on(lod_audience *audience);

#endif
