#include "import/source.h"

#include "import/uri.h"

#include <endian.h>
#include <string.h>
#include <sys/stat.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    INFLATE_STEP = 256 << 10,

    /* A few files that each name the next twice would otherwise be read billions of times. */
    MAX_REPEATED_SIZE = 1 << 30,
    LEAST_REPEATED_SIZE = 32 << 10,

    GLB_HEADER = 12,
    GLB_CHUNK_HEADER = 8,
    SUBTREE_HEADER = 24,
};

/* The note of each URI in `files`. */
typedef struct file_state {
    bool was_parsed, is_kept;
    wire_buffer bytes;
} file_state;

void *import_new(wire_arena *arena, size_t size, lod_error *error)
{
    void *room = wire_allocate(arena, 1, size, error);
    return room == NULL ? NULL : memset(room, 0, size);
}

lod_status import_keep(wire_arena *arena, const wire_buffer *buffer, lod_text *text,
                       lod_error *error)
{
    char *copy = buffer->failed ? NULL : wire_allocate(arena, buffer->count, 1, error);
    if (copy == NULL) {
        return lod_fail_memory(error);
    }
    *text = (lod_text){buffer->count > 0 ? memcpy(copy, buffer->at, buffer->count) : copy,
                       buffer->count};
    return LOD_OK;
}

static bool starts_with(lod_text bytes, const char *magic)
{
    return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

static bool is_url(lod_text text)
{
    return import_uri_has_scheme(text, "http://") || import_uri_has_scheme(text, "https://");
}

bool import_is_url(const char *location)
{
    return is_url(lod_text_of(location));
}

/* Ends a buffer as a string and gives that, or frees it and gives NULL if it has failed. */
static char *finish_string(wire_buffer *text)
{
    wire_pack_raw(text, (lod_text){"", 1});
    if (text->failed) {
        wire_buffer_free(text);
    }
    return text->at;
}

char *import_name_of(const char *location)
{
    wire_buffer name = {0};
    if (!import_is_url(location)) {
        wire_pack_raw(&name, lod_text_of(location));
        return finish_string(&name);
    }
    import_uri url = import_uri_split(lod_text_of(location));
    const char *at = memrchr(url.authority.data, '@', url.authority.size);
    const char *host = at != NULL ? at + 1 : url.authority.data + 2;
    wire_pack_raw(&name, (lod_text){location, url.scheme.size + 2});
    wire_pack_raw(&name, (lod_text){host, (size_t)(url.rest.data - host)});
    return finish_string(&name);
}

static lod_status run_inflate(z_stream *stream, wire_buffer *out, lod_error *error)
{
    for (int result = Z_OK; result != Z_STREAM_END;) {
        if (out->count > DOCUMENT_MAX_FILE_SIZE) {
            return lod_fail(error, LOD_LIMIT, "cannot be inflated: it comes to over 2 GiB");
        }
        if (!lod_scratch_reserve(out, INFLATE_STEP)) {
            return lod_fail_memory(error);
        }
        stream->next_out = (Bytef *)out->at + out->count;
        stream->avail_out = INFLATE_STEP;
        result = inflate(stream, Z_NO_FLUSH);
        out->count += INFLATE_STEP - stream->avail_out;
        if (result == Z_MEM_ERROR) {
            return lod_fail_memory(error);
        }
        if (result != Z_OK && result != Z_STREAM_END) {
            return lod_fail(error, LOD_BAD_REQUEST, "cannot be inflated: %s",
                            stream->msg != NULL ? stream->msg : "the gzip data is cut short");
        }
    }
    return LOD_OK;
}

static lod_status gunzip(wire_buffer *bytes, lod_error *error)
{
    z_stream stream = {.next_in = (const Bytef *)bytes->at, .avail_in = (uInt)bytes->count};
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) {
        return lod_fail_memory(error);
    }
    wire_buffer inflated = {0};
    lod_status status = run_inflate(&stream, &inflated, error);
    (void)inflateEnd(&stream);
    wire_buffer_free(bytes);
    *bytes = inflated;
    return status;
}

lod_status import_read(const import_options *options, const char *location, wire_buffer *bytes,
                       lod_error *error)
{
    if (import_is_url(location) && options->fetch == NULL) {
        return lod_fail(error, LOD_FORBIDDEN, "cannot be read: only lodctl fetches URLs");
    }
    lod_status status = import_is_url(location)
                            ? options->fetch(options->context, location, bytes, error)
                            : document_read(location, bytes, error);
    return status == LOD_OK && starts_with(wire_buffer_bytes(bytes), "\x1F\x8B")
               ? gunzip(bytes, error)
               : status;
}

static lod_status describe_url(import_source *source, lod_error *error)
{
    char *name = import_name_of(source->location.data);
    if (name == NULL) {
        return lod_fail_memory(error);
    }
    lod_text path = import_uri_split(source->location).path;
    size_t folder_size = import_folder_of(path).size;
    source->uri = (lod_text){path.data + folder_size, path.size - folder_size};
    lod_status status = import_uri_resolve(source->arena, lod_text_of(name), lod_text_of("."),
                                           &source->base_uri, error);
    lod_free(name);
    return status;
}

static lod_status describe_path(import_source *source, lod_error *error)
{
    lod_text folder = import_folder_of(source->location);
    wire_buffer text = {0};
    wire_pack_raw(&text, folder);
    wire_pack_raw(&text, (lod_text){".", 2});
    char *whole = text.failed ? NULL : realpath(text.at, NULL);

    wire_buffer_rewind(&text, 0);
    import_uri_encode(&text, lod_text_of(source->location.data + folder.size));
    lod_status status = import_keep(source->arena, &text, &source->uri, error);
    if (status == LOD_OK && whole != NULL) {
        wire_buffer_rewind(&text, 0);
        wire_pack_raw(&text, lod_text_of("file://"));
        import_uri_encode(&text, lod_text_of(whole));
        wire_pack_raw(&text, (lod_text){"/", whole[1] != '\0'});
        status = import_keep(source->arena, &text, &source->base_uri, error);
    }
    free(whole);
    wire_buffer_free(&text);
    return status;
}

lod_status import_source_open(import_source *source, const char *location,
                              const import_options *options, wire_arena *arena,
                              document_error_text *failure, lod_error *error)
{
    *source = (import_source){
        .options = options,
        .arena = arena,
        .location = lod_text_of(location),
        .is_remote = import_is_url(location),
        .failure = failure,
        .files = {.note_size = sizeof(file_state)},
    };
    return source->is_remote ? describe_url(source, error) : describe_path(source, error);
}

void import_source_close(import_source *source)
{
    LOD_POOL_EACH (handle, &source->files) {
        wire_buffer_free(&((file_state *)lod_pool_note(&source->files, handle))->bytes);
    }
    lod_pool_free(&source->files);
}

lod_status import_source_count(import_source *source, size_t level, const char *what,
                               lod_error *error)
{
    size_t most = source->options->most_nodes > 0 ? source->options->most_nodes : IMPORT_MAX_NODES;
    if (level >= IMPORT_MAX_LEVELS) {
        return lod_fail(error, LOD_LIMIT, "%s may nest at most %d deep", what, IMPORT_MAX_LEVELS);
    }
    return ++source->node_count > most
               ? lod_fail(error, LOD_LIMIT, "there may be at most %zu %s", most, what)
               : LOD_OK;
}

/* A server that wants a key in the first file's query wants it for the others too. */
static void put_query(wire_buffer *url, lod_text own, lod_text first)
{
    const char *fragment = own.size > 0 ? memchr(own.data, '#', own.size) : NULL;
    own.size = fragment != NULL ? (size_t)(fragment - own.data) : own.size;
    wire_pack_raw(url, own);
    if (starts_with(first, "?")) {
        wire_pack_raw(url, lod_text_of(own.size > 0 ? "&" : "?"));
        wire_pack_raw(url, (lod_text){first.data + 1, first.size - 1});
    }
}

/* The path or the URL that a URI leads to. A remote file cannot lead to a local one. */
static lod_status locate(const import_source *source, lod_text uri, wire_buffer *location,
                         lod_error *error)
{
    import_uri parts = import_uri_split(uri);
    bool is_elsewhere = parts.scheme.size > 0 || parts.authority.size > 0;
    if (source->is_remote &&
        import_uri_resolve(source->arena, source->location, uri, &uri, error) != LOD_OK) {
        return error->status;
    }
    if (is_url(uri)) {
        wire_pack_raw(location, (lod_text){uri.data, uri.size - parts.rest.size});
        put_query(location, parts.rest,
                  is_elsewhere ? (lod_text){0} : import_uri_split(source->location).rest);
    } else if (is_elsewhere) {
        return lod_fail(error, LOD_BAD_REQUEST, "cannot be read: it is neither a path nor http(s)");
    } else {
        lod_text folder = import_folder_of(source->location);
        wire_pack_raw(location, starts_with(uri, "/") ? (lod_text){0} : folder);
        import_uri_decode(location, parts.path);
    }
    if (finish_string(location) == NULL) {
        return lod_fail_memory(error);
    }
    if (strlen(location->at) + 1 < location->count) {
        return lod_fail(error, LOD_BAD_REQUEST, "cannot be read: its name has a NUL");
    }
    /* A pipe or a device might never end. */
    struct stat file;
    return stat(location->at, &file) == 0 && !S_ISREG(file.st_mode)
               ? lod_fail(error, LOD_BAD_REQUEST, "cannot be read: it is not a regular file")
               : LOD_OK;
}

/* `*name` is set if the file was read. */
static lod_status read_named(const import_source *source, lod_text uri, wire_buffer *bytes,
                             char **name, lod_error *error)
{
    wire_buffer location = {0};
    lod_status status = locate(source, uri, &location, error);
    status = status == LOD_OK ? import_read(source->options, location.at, bytes, error) : status;
    if (status == LOD_OK && (*name = import_name_of(location.at)) == NULL) {
        status = lod_fail_memory(error);
    }
    wire_buffer_free(&location);
    if (status == LOD_OK) {
        return LOD_OK;
    }
    lod_message cause = lod_error_message(error);
    return lod_fail(error, status, "\"%s\" %s", lod_quote(uri).text, cause.text);
}

static file_state *state_of(import_source *source, lod_text uri)
{
    uint32_t handle = lod_pool_intern(&source->files, uri);
    return handle == LOD_NIL ? NULL : lod_pool_note(&source->files, handle);
}

lod_status import_source_buffer(import_source *source, lod_text uri, lod_text *bytes,
                                lod_error *error)
{
    file_state *file = state_of(source, uri);
    if (file == NULL) {
        return lod_fail_memory(error);
    }
    if (!file->is_kept) {
        char *name = NULL;
        if (read_named(source, uri, &file->bytes, &name, error) != LOD_OK) {
            return error->status;
        }
        lod_free(name);
        lod_array_shrink(&file->bytes, file->bytes.count, NULL);
        file->is_kept = true;
    }
    *bytes = wire_buffer_bytes(&file->bytes);
    return LOD_OK;
}

/* Of a little-endian number with `size` bytes. */
static uint64_t number_at(lod_text bytes, size_t offset, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, bytes.data + offset, size);
    return le64toh(number);
}

static bool cut(lod_text bytes, uint64_t offset, uint64_t size, lod_text *chunk)
{
    if (offset > bytes.size || size > bytes.size - offset) {
        return false;
    }
    *chunk = (lod_text){bytes.data + offset, size};
    return true;
}

static bool split_subtree(lod_text bytes, lod_text *json, lod_text *binary)
{
    return bytes.size >= SUBTREE_HEADER &&
           cut(bytes, SUBTREE_HEADER, number_at(bytes, 8, 8), json) &&
           cut(bytes, SUBTREE_HEADER + json->size, number_at(bytes, 16, 8), binary);
}

static bool cut_chunk(lod_text bytes, size_t offset, lod_text *chunk)
{
    return bytes.size >= offset + GLB_CHUNK_HEADER &&
           cut(bytes, offset + GLB_CHUNK_HEADER, number_at(bytes, offset, 4), chunk);
}

static bool split_glb(lod_text bytes, lod_text *json, lod_text *binary)
{
    if (!cut_chunk(bytes, GLB_HEADER, json)) {
        return false;
    }
    size_t next = GLB_HEADER + GLB_CHUNK_HEADER + json->size;
    return next >= number_at(bytes, 8, 4) || cut_chunk(bytes, next, binary);
}

bool import_is_glb(lod_text bytes)
{
    return starts_with(bytes, "glTF");
}

static lod_status parse(import_part *part, lod_error *error)
{
    lod_text bytes = wire_buffer_bytes(&part->container);
    wire_buffer chunk = {0};
    wire_buffer *text = &part->container;
    part->json.name = part->name;
    bool is_glb = import_is_glb(bytes);
    if (is_glb || starts_with(bytes, "subt")) {
        lod_text json;
        uint64_t version = is_glb ? 2 : 1;
        if (bytes.size >= 8 && number_at(bytes, 4, 4) != version) {
            return lod_fail(error, LOD_BAD_REQUEST, "its header must say version %u, not %u",
                            (unsigned)version, (unsigned)number_at(bytes, 4, 4));
        }
        if (!(is_glb ? split_glb : split_subtree)(bytes, &json, &part->binary)) {
            return lod_fail(error, LOD_BAD_REQUEST, "the file is shorter than its header says");
        }
        /* Some writers pad with NULs in place of spaces. */
        while (json.size > 0 && json.data[json.size - 1] == '\0') {
            json.size--;
        }
        wire_pack_raw(text = &chunk, json);
    }
    lod_status status = text->failed ? lod_fail_memory(error)
                                     : document_take_json(&part->json, part->name, text, error);
    part->json.arena.is_lenient = true;
    return status;
}

lod_status import_part_take(import_source *source, wire_buffer *bytes, import_part *part,
                            lod_error *error)
{
    *part = (import_part){source->uri, import_name_of(source->location.data), .container = *bytes};
    *bytes = (wire_buffer){0};
    return part->name == NULL ? lod_fail_memory(error) : parse(part, error);
}

lod_status import_part_open(import_source *source, lod_text uri, import_part *part,
                            lod_error *error)
{
    *part = (import_part){.uri = uri};
    file_state *file = state_of(source, uri);
    if (file == NULL) {
        return lod_fail_memory(error);
    }
    if (source->repeated_size > MAX_REPEATED_SIZE) {
        return lod_fail(error, LOD_LIMIT,
                        "the same files are named too often: at most %d times, and 1 GiB in all",
                        MAX_REPEATED_SIZE / LEAST_REPEATED_SIZE);
    }
    if (read_named(source, uri, &part->container, &part->name, error) != LOD_OK) {
        return error->status;
    }
    if (file->was_parsed) {
        size_t size = part->container.count;
        source->repeated_size += size > LEAST_REPEATED_SIZE ? size : LEAST_REPEATED_SIZE;
    }
    file->was_parsed = true;
    return parse(part, error);
}

lod_status import_part_close(import_source *source, import_part *part, lod_status status,
                             const lod_error *error)
{
    if (status != LOD_OK && part->name != NULL && source->failure->text[0] == '\0') {
        *source->failure = document_message(&part->json, error);
    }
    document_close(&part->json);
    wire_buffer_free(&part->container);
    lod_free(part->name);
    return status;
}
