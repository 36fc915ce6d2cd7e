#include "lodctl/sort.h"

#include "base/text.h"

#include <endian.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    FEW = 32,       /* texts, which stay in the cache while they are compared whole */
    DEEPEST = 1024, /* bytes, which bounds the recursion */
};

typedef struct item {
    uint64_t piece; /* of its text, as a number */
    const char *element;
} item;

typedef struct sorting {
    ctl_text_of *text_of;
    const void *context;
} sorting;

static int compare_places(const item *a, const item *b)
{
    return (a->element > b->element) - (a->element < b->element);
}

static int compare_pieces(const void *left, const void *right)
{
    const item *a = left;
    const item *b = right;
    return (a->piece > b->piece) - (a->piece < b->piece);
}

static int compare_texts(const void *left, const void *right, void *job)
{
    const sorting *by = job;
    const item *a = left;
    const item *b = right;
    int order = lod_text_compare(by->text_of(a->element, by->context),
                                 by->text_of(b->element, by->context));
    return order != 0 ? order : compare_places(a, b);
}

/* The texts, padded with zeros, are equal before `offset`. */
static void sort_from(sorting *by, item *items, size_t count, size_t offset)
{
    if (count <= FEW || offset >= DEEPEST) {
        qsort_r(items, count, sizeof *items, compare_texts, by);
        return;
    }
    bool differ = false;
    for (size_t at = 0; at < count; at++) {
        lod_text text = by->text_of(items[at].element, by->context);
        uint64_t piece = 0;
        if (offset < text.size) {
            memcpy(&piece, text.data + offset, MIN(text.size - offset, sizeof piece));
        }
        items[at].piece = be64toh(piece);
        differ |= items[at].piece != items[0].piece;
    }
    if (differ) {
        qsort(items, count, sizeof *items, compare_pieces);
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && items[end].piece == items[first].piece) {
            end++;
        }
        sort_from(by, items + first, end - first, offset + sizeof items->piece);
    }
}

bool ctl_sort_by_text(void *elements, size_t count, size_t size, ctl_text_of *text_of,
                      const void *context)
{
    if (count < 2) {
        return true;
    }
    item *items = calloc(count, sizeof *items);
    char *unsorted = calloc(count, size);
    bool fits = items != NULL && unsorted != NULL;
    if (fits) {
        memcpy(unsorted, elements, count * size);
        for (size_t at = 0; at < count; at++) {
            items[at].element = unsorted + at * size;
        }
        sort_from(&(sorting){text_of, context}, items, count, 0);
        for (size_t at = 0; at < count; at++) {
            memcpy((char *)elements + at * size, items[at].element, size);
        }
    }
    free(unsorted);
    free(items);
    return fits;
}
