#include "access/secret.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FILE_MAX_SIZE = 4 * LOD_SECRET_MAX_SIZE,
};

static bool skip_prefix(lod_text *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->data, prefix, size) != 0) {
        return false;
    }
    *text = (lod_text){text->data + size, text->size - size};
    return true;
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static lod_text trim(lod_text text)
{
    while (text.size > 0 && is_space(text.data[0])) {
        text = (lod_text){text.data + 1, text.size - 1};
    }
    while (text.size > 0 && is_space(text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

/* NULL, or what is wrong with the file. */
static const char *parse(lod_text text, lod_secret *secret)
{
    if (text.size > FILE_MAX_SIZE) {
        return "is too long";
    }
    if (skip_prefix(&text, "\xFF\xFE") || skip_prefix(&text, "\xFE\xFF")) {
        return "is saved as UTF-16";
    }
    (void)skip_prefix(&text, "\xEF\xBB\xBF");
    text = trim(text);
    for (size_t at = 0; at < text.size; at++) {
        if (is_space(text.data[at])) {
            return "has several words or lines";
        }
        if (text.data[at] < '!' || text.data[at] > '~') {
            return "has other characters";
        }
    }
    if (text.size < LOD_SECRET_MIN_SIZE) {
        return text.size == 0 ? "is empty" : "is too short";
    }
    if (text.size > LOD_SECRET_MAX_SIZE) {
        return "is too long";
    }
    memcpy(secret->text, text.data, text.size);
    secret->text[text.size] = '\0';
    return NULL;
}

/* Returns 0, or the reason as an errno. */
static int read_start(const char *path, char *bytes, size_t capacity, size_t *size)
{
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return errno;
    }
    (void)setvbuf(file, NULL, _IONBF, 0); /* leave no copy on the heap */
    *size = fread(bytes, 1, capacity, file);
    int failure = ferror(file) ? errno : 0;
    (void)fclose(file);
    return failure;
}

lod_status lod_secret_read(const char *path, lod_secret *secret, lod_error *error)
{
    char bytes[FILE_MAX_SIZE + 1];
    size_t size = 0;
    int failure = read_start(path, bytes, sizeof bytes, &size);
    const char *fault = failure == 0 ? parse((lod_text){bytes, size}, secret) : NULL;
    explicit_bzero(bytes, sizeof bytes);

    /* A path that leads nowhere may be a secret that was typed in its place. */
    if (failure == ENOENT) {
        return lod_fail(error, LOD_NOT_FOUND, "the secret's file does not exist");
    }
    if (failure != 0) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot read the secret's file: %s",
                        strerror(failure));
    }
    if (fault != NULL) {
        return lod_fail(error, LOD_BAD_REQUEST,
                        "\"%s\" %s: a secret is one word of %d to %d printable ASCII characters",
                        lod_quote(lod_text_of(path)).text, fault, LOD_SECRET_MIN_SIZE,
                        LOD_SECRET_MAX_SIZE);
    }
    return LOD_OK;
}

lod_status lod_credential_path(const char *name, char **path, lod_error *error)
{
    if (name[0] == '\0' || strchr(name, '/') != NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "expected a credential's name, which has no \"/\"");
    }
    const char *directory = getenv("CREDENTIALS_DIRECTORY");
    if (directory == NULL || directory[0] == '\0') {
        return lod_fail(error, LOD_NOT_FOUND,
                        "systemd passed no credentials: add LoadCredential= to the service, or "
                        "set $CREDENTIALS_DIRECTORY");
    }
    return asprintf(path, "%s/%s", directory, name) < 0 ? lod_fail_memory(error) : LOD_OK;
}
