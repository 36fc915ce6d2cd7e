/* What the client uses of tls.h, for a build with LOD_TLS off. No context can be made, so no filter
 * ever exists to be called. */
#include "access/tls.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

lod_status lod_tls_client_context(const char *ca_file, bool verify, lod_tls_context **context,
                                  lod_error *error)
{
    return lod_fail(error, LOD_BAD_REQUEST, "this library was built without TLS (LOD_TLS=OFF)");
}

void lod_tls_context_destroy(lod_tls_context *context)
{
}

#define NEVER_CALLED(declaration) \
    declaration                   \
    {                             \
        abort();                  \
    }

/* clang-format off */
NEVER_CALLED(lod_status lod_tls_create(lod_tls_context *context, const char *host, lod_tls **tls,
                                       lod_error *error))
NEVER_CALLED(void lod_tls_destroy(lod_tls *tls))
NEVER_CALLED(lod_status lod_tls_feed(lod_tls *tls, const void *bytes, size_t size,
                                     lod_error *error))
NEVER_CALLED(lod_status lod_tls_read(lod_tls *tls, void *bytes, size_t capacity, size_t *size,
                                     lod_error *error))
NEVER_CALLED(bool lod_tls_is_ready(const lod_tls *tls))
NEVER_CALLED(lod_status lod_tls_write(lod_tls *tls, const void *bytes, size_t size,
                                      lod_error *error))
NEVER_CALLED(void lod_tls_end(lod_tls *tls))
NEVER_CALLED(lod_text lod_tls_output(const lod_tls *tls))
NEVER_CALLED(void lod_tls_sent(lod_tls *tls, size_t size))
/* clang-format on */
