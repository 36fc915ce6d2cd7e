/* Makes moves cost nothing in domains that no view has used.
 *
 * There a moved root's target is parked: it becomes unbounded, which stays true wherever the root
 * goes. A view that does come gets the right answers, slowly, until the next move or tidying places
 * the targets again. That domain is never parked after that. */
#ifndef LOD_SCENE_PARKING_H
#define LOD_SCENE_PARKING_H

#include <lod/scene.h>

#include <stdatomic.h>

/* Sets of domains. Two may share a bit, and are then both kept up. All zero is the start. */
typedef struct lod_parking {
    _Atomic uint64_t viewed;
    uint64_t parked;
} lod_parking;

/* The empty domain serves every view, and has no bit. */
static inline uint64_t lod_domain_bit(lod_text domain)
{
    /* Unseeded, so that a scene costs the same on every run. A collision only costs time. */
    size_t sum = 0;
    for (size_t at = 0; at < domain.size; at++) {
        sum = (sum * 37 + (unsigned char)domain.data[at]) % 61;
    }
    return domain.size == 0 ? 0 : (uint64_t)1 << sum;
}

/* Safe beside anything else that reads the scene. */
void lod_parking_note_view(lod_scene *scene, const lod_text *domains, size_t count);

/* True if a move is to park the binding, and not to place it. */
bool lod_parking_applies(const lod_scene *scene, uint32_t binding);
void lod_parking_park(lod_scene *scene, uint32_t binding);

/* True if a domain is both viewed and parked, which the second call ends. */
bool lod_parking_is_due(const lod_scene *scene);
void lod_parking_end(lod_scene *scene);

#endif
