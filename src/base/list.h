/* Circular lists whose links live in their members, so joining and leaving cannot fail. */
#ifndef LOD_BASE_LIST_H
#define LOD_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* All zero is in no list. */
typedef struct lod_link {
    struct lod_link *previous, *next;
} lod_link;

/* Needs lod_list_init(), and must not move afterwards. */
typedef struct lod_list {
    lod_link ends;
} lod_list;

/* The struct whose `member` is at `pointer`, or NULL for NULL. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot be put in parentheses
#define LOD_OWNER(pointer, type, member) ((type *)lod_step_back(pointer, offsetof(type, member)))

#define LOD_FIRST(list, type, member) LOD_OWNER(lod_list_after(list, &(list)->ends), type, member)
#define LOD_LAST(list, type, member) LOD_OWNER(lod_list_before(list, &(list)->ends), type, member)
#define LOD_POP(list, type, member) LOD_OWNER(lod_list_pop(list), type, member)

/* The body may take `each` out of the list, or free it, but no other member. */
// NOLINTBEGIN(bugprone-macro-parentheses): nor can a name that is being declared
#define LOD_EACH(each, list, type, member)                                                   \
    for (type *each = LOD_FIRST(list, type, member), *each##_next = NULL;                    \
         each != NULL &&                                                                     \
         (each##_next = LOD_OWNER(lod_list_after(list, &each->member), type, member), true); \
         each = each##_next)
// NOLINTEND(bugprone-macro-parentheses)

static inline void *lod_step_back(void *pointer, size_t offset)
{
    return pointer == NULL ? NULL : (char *)pointer - offset;
}

static inline void lod_list_init(lod_list *list)
{
    list->ends = (lod_link){&list->ends, &list->ends};
}

static inline bool lod_list_is_empty(const lod_list *list)
{
    return list->ends.next == &list->ends;
}

static inline lod_link *lod_list_after(const lod_list *list, const lod_link *link)
{
    return link->next == &list->ends ? NULL : link->next;
}

static inline lod_link *lod_list_before(const lod_list *list, const lod_link *link)
{
    return link->previous == &list->ends ? NULL : link->previous;
}

static inline bool lod_is_linked(const lod_link *link)
{
    return link->next != NULL;
}

/* Harmless if it is in no list. */
static inline void lod_unlink(lod_link *link)
{
    if (lod_is_linked(link)) {
        link->previous->next = link->next;
        link->next->previous = link->previous;
        *link = (lod_link){0};
    }
}

static inline void lod_link_after(lod_link *previous, lod_link *link)
{
    *link = (lod_link){previous, previous->next};
    previous->next->previous = link;
    previous->next = link;
}

/* Both first take the link out of any list that it is in. */
static inline void lod_list_append(lod_list *list, lod_link *link)
{
    lod_unlink(link);
    lod_link_after(list->ends.previous, link);
}

static inline void lod_list_prepend(lod_list *list, lod_link *link)
{
    lod_unlink(link);
    lod_link_after(&list->ends, link);
}

/* Appends the link, unless it is in a list already. */
static inline void lod_list_join(lod_list *list, lod_link *link)
{
    if (!lod_is_linked(link)) {
        lod_link_after(list->ends.previous, link);
    }
}

/* Moves all of `from`, in order, to the end of `list`. */
static inline void lod_list_append_all(lod_list *list, lod_list *from)
{
    if (!lod_list_is_empty(from)) {
        from->ends.next->previous = list->ends.previous;
        list->ends.previous->next = from->ends.next;
        from->ends.previous->next = &list->ends;
        list->ends.previous = from->ends.previous;
        lod_list_init(from);
    }
}

/* Takes out the first link, or gives NULL. */
static inline lod_link *lod_list_pop(lod_list *list)
{
    lod_link *first = lod_list_after(list, &list->ends);
    if (first != NULL) {
        list->ends.next = first->next;
        first->next->previous = &list->ends;
        *first = (lod_link){0};
    }
    return first;
}

#endif
