#include "store/pg_notice.h"

#include <string.h>

static const char digits[16] = "0123456789abcdef";

void pg_pack_hex(wire_buffer *out, lod_text bytes)
{
    for (size_t at = 0; at < bytes.size; at++) {
        uint8_t byte = (uint8_t)bytes.data[at];
        wire_pack_raw(out, (lod_text){(char[]){digits[byte >> 4], digits[byte & 15]}, 2});
    }
}

/* Takes it off the text, with the space that follows. */
static lod_text take_word(lod_text *text)
{
    size_t size = 0;
    while (size < text->size && text->data[size] != ' ') {
        size++;
    }
    lod_text word = {text->data, size};
    size += size < text->size;
    *text = size == text->size ? (lod_text){0} : (lod_text){text->data + size, text->size - size};
    return word;
}

static bool read_number(lod_text word, uint64_t *number)
{
    bool ok = word.size > 0 && word.size <= 19;
    *number = 0;
    for (size_t at = 0; ok && at < word.size; at++) {
        ok = word.data[at] >= '0' && word.data[at] <= '9';
        *number = *number * 10 + (uint64_t)(word.data[at] - '0');
    }
    return ok;
}

static bool read_hex(lod_text word, char *bytes)
{
    for (size_t at = 0; at + 1 < word.size; at += 2) {
        const char *high = memchr(digits, word.data[at], sizeof digits);
        const char *low = memchr(digits, word.data[at + 1], sizeof digits);
        if (high == NULL || low == NULL) {
            return false;
        }
        bytes[at / 2] = (char)((high - digits) << 4 | (low - digits));
    }
    return word.size % 2 == 0;
}

static bool read_row(lod_text text, store_notice *notice)
{
    store_row *row = &notice->row;
    *row = (store_row){.id = notice->head.tip, .revision = notice->head.revision};
    if (!read_number(take_word(&text), &row->parent)) {
        return false;
    }
    if (text.size == 0) {
        return true;
    }
    wire_buffer body = {0};
    char *bytes = wire_buffer_extend(&body, (text.size + 1) / 2);
    body.failed |= bytes == NULL || !read_hex(text, bytes);
    row->body = wire_buffer_share(&body);
    return row->body != NULL;
}

bool pg_notice_read(lod_text text, store_notice *notice)
{
    *notice = (store_notice){0};
    store_head *head = &notice->head;
    uint64_t *numbers[] = {&head->position, &head->snapshot, &head->snapshot_rows, &head->log,
                           &head->first,    &head->end,      &head->tip,           &head->revision,
                           &head->size,     &head->turn};
    for (size_t at = 0; at < LOD_COUNT_OF(numbers); at++) {
        if (!read_number(take_word(&text), numbers[at])) {
            return false;
        }
    }
    lod_text name = take_word(&text);
    notice->name_size = name.size / 2;
    notice->has_row = text.size > 0;
    return name.size > 0 && name.size <= 2 * sizeof notice->name && read_hex(name, notice->name) &&
           (!notice->has_row || read_row(text, notice));
}
