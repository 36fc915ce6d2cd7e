/* Sorts by texts that lie all over memory, reading each only a few times. */
#ifndef LOD_LODCTL_SORT_H
#define LOD_LODCTL_SORT_H

#include <lod/base.h>

typedef lod_text ctl_text_of(const void *element, const void *context);

/* In the order of lod_text_compare(). Elements with equal texts keep their order. False, with
 * nothing changed, if memory ran out. */
bool ctl_sort_by_text(void *elements, size_t count, size_t size, ctl_text_of *text_of,
                      const void *context);

#endif
