/* lodd.yaml. What is accepted must be in range, and what is refused must name the file. */
#include "document/document.h"
#include "fuzz.h"
#include "lodd/config.h"

#include <string.h>

static const char path[] = "/etc/lodd.yaml";

static void check_accepted(const lodd_config *config)
{
    REQUIRE(config->threads <= LOD_MAX_THREADS && config->log_level < LOD_LOG_LEVELS);
    REQUIRE(config->state_dir == NULL || (config->state_dir[0] == '/' && !config->in_memory));
    REQUIRE(config->limits.scene.items <= lod_limits_ceiling().items);
    REQUIRE(config->limits.connections > 0);
    for (size_t i = 0; i < config->scenes.count; i++) {
        REQUIRE(config->scenes.at[i].name.size > 0 && config->scenes.at[i].path[0] == '/');
    }
    for (size_t i = 0; i < config->token_count; i++) {
        REQUIRE(config->tokens[i].name[0] != '\0' && config->tokens[i].role <= LOD_ROLE_ADMIN);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    document_file file;
    lodd_config config;
    lod_error error;
    if (document_parse(&file, path, (lod_text){(const char *)data, size}, &error) == LOD_OK &&
        lodd_config_read(&file.arena, &file.value, path, &config, &error) == LOD_OK) {
        check_accepted(&config);
    } else {
        REQUIRE(strncmp(document_message(&file, &error).text, path, strlen(path)) == 0);
    }
    document_close(&file);
    return 0;
}
