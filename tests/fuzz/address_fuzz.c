/* Addresses. They are only parsed: nothing is looked up. */
#include "fuzz.h"

#include "net/address.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    net_address address;
    lod_error error;
    if (text != NULL && net_address_parse(text, &address, &error) == LOD_OK) {
        REQUIRE(address.host[0] != '\0' && strstr(text, address.host) != NULL);
    }
    free(text);
    return 0;
}
