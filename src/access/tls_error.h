/* OpenSSL's error queue, as our errors. */
#ifndef LOD_ACCESS_TLS_ERROR_H
#define LOD_ACCESS_TLS_ERROR_H

#include <string.h>

#include <openssl/err.h>

/* Empties the queue, and gives the reason for its first error. Static storage. */
static inline const char *lod_tls_take_reason(void)
{
    unsigned long code = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    ERR_clear_error();
    return reason == NULL ? "no reason was given" : reason;
}

#endif
