#include "plugin/plugins.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include <xxhash.h>

static lod_status add_type(lod_plugins *plugins, const lod_custom_type *type, lod_error *error)
{
    if (lod_custom_type_check(type, error) != LOD_OK) {
        return error->status;
    }
    for (size_t i = 0; i < plugins->types.count; i++) {
        if (strcmp(plugins->types.at[i]->name, type->name) == 0) {
            return lod_fail(error, LOD_CONFLICT, "the type \"%s\" is already defined",
                            lod_quote(lod_text_of(type->name)).text);
        }
    }
    return lod_array_push(&plugins->types, type) ? LOD_OK : lod_fail_memory(error);
}

static uint64_t digest_of(const char *path)
{
    uint64_t digest = 0;
    char bytes[4096];
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return 0;
    }
    for (size_t size = sizeof bytes; size == sizeof bytes;) {
        size = fread(bytes, 1, sizeof bytes, file);
        digest = XXH3_64bits_withSeed(bytes, size, digest);
    }
    (void)fclose(file);
    return digest;
}

lod_status lod_plugins_load(lod_plugins *plugins, const char *path, lod_error *error)
{
    /* Given a bare name, dlopen() would search the system's folders. */
    char *file;
    if (asprintf(&file, "%s%s", strchr(path, '/') == NULL ? "./" : "", path) < 0) {
        return lod_fail_memory(error);
    }
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    free(file);
    if (library == NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "%s", dlerror());
    }
    plugins->digest += digest_of(path);
    if (!lod_array_push(&plugins->libraries, library)) {
        dlclose(library);
        return lod_fail_memory(error);
    }

    /* ISO C has no cast from an object pointer to a function pointer. */
    union {
        void *symbol;
        const lod_custom_type *const *(*call)(void);
    } entry = {dlsym(library, "lod_plugin_types")};
    if (entry.symbol == NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "%s does not export lod_plugin_types()", path);
    }
    const lod_custom_type *const *types = entry.call();
    if (types == NULL || types[0] == NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "%s defines no types", path);
    }
    for (; *types != NULL; types++) {
        if (add_type(plugins, *types, error) != LOD_OK) {
            return error->status;
        }
    }
    return LOD_OK;
}

void lod_plugins_close(lod_plugins *plugins)
{
    for (size_t i = plugins->libraries.count; i > 0; i--) {
        dlclose(plugins->libraries.at[i - 1]);
    }
    lod_array_free(&plugins->libraries);
    lod_array_free(&plugins->types);
}
