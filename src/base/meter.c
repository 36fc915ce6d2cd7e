#include "base/meter.h"

void lod_meter_pause(lod_meter *meter)
{
    lod_meter_start(meter, meter->scene_is_readable);
    if (meter->pause.call != NULL) {
        meter->pause.call(meter->pause.context, meter->scene_is_readable);
    }
}
