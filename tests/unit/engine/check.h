/* cmocka, and what the engine's tests say again and again. */
#ifndef LOD_TESTS_ENGINE_CHECK_H
#define LOD_TESTS_ENGINE_CHECK_H

#include "base/array.h"

#include <lod/lod.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define TEXT(literal) ((lod_text){literal, sizeof(literal) - 1})

/* Calls that take `&error` share this one. */
extern lod_error error;

#define assert_ok(call) check_status(call, LOD_OK, "", "", __FILE__, __LINE__)

/* The place must be equal, and the cause must contain `cause`. */
#define assert_refused(call, status, place, cause) \
    check_status(call, status, place, cause, __FILE__, __LINE__)

void check_status(lod_status got, lod_status status, const char *place, const char *cause,
                  const char *file, int line);

void assert_valid(const lod_scene *checked);

/* cmocka's failures jump away, which the analyser cannot see. */
_Noreturn void give_up(const char *format, ...) LOD_PRINTF(1, 2);

/* A copy of a step's changes, ordered by key, that owns its keys. All zero is an empty one. */
typedef LOD_ARRAY(lod_change) change_list;

void change_list_set(change_list *list, const lod_changes *changes);
void change_list_free(change_list *list);
void assert_same_changes(const change_list *got, const change_list *wanted);

/* Applies a step to what a client holds, and checks that each change's `was` is what it held. */
void change_list_apply(change_list *held, const change_list *step, bool reset);

#endif
