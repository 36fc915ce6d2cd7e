/* The daemon's allocator, behind lod_malloc(): the one place where memory is counted and limited.
 *
 * Each thread has a payer, whose account is charged for what the thread allocates or reallocates.
 * A block remembers its account, so any thread may free it under any payer.
 *
 *     lod_payer previous = lod_payer_set((lod_payer){account, LOD_GROWTH});
 *     lod_status status = lod_payer_explain(lod_scene_edit(scene, edit, error), error);
 *     lod_payer_set(previous); */
#ifndef LOD_QUOTA_ALLOCATOR_H
#define LOD_QUOTA_ALLOCATOR_H

#include "quota/account.h"

/* All zero is the daemon itself, which is how each thread begins. */
typedef struct lod_payer {
    lod_account *account; /* must stay open for as long as it pays */
    lod_priority priority;
    const lod_account *obstacle; /* the last account to have refused it */
} lod_payer;

/* Call once, before anything is allocated through lod_malloc(). False if memory ran out. */
bool lod_allocator_install(void);

/* The account that all the others lie under, and its kind. */
lod_account *lod_allocator_account(void);
lod_account_kind *lod_allocator_kind(void);

/* Sets this thread's payer, and returns the one before. */
lod_payer lod_payer_set(lod_payer next);

/* Passes a status on, but turns LOD_UNAVAILABLE into LOD_LIMIT if it was a limit that refused. */
lod_status lod_payer_explain(lod_status status, lod_error *error);

#endif
