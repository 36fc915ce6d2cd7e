/* TLS 1.2 and later as a filter between bytes and bytes. It knows no socket.
 *
 *     socket -> lod_tls_feed()  ... lod_tls_read()   -> messages
 *     socket <- lod_tls_output() ... lod_tls_write() <- messages
 *
 * The handshake happens inside reads, so send the output after every call, a failed one too. After
 * a failure, only the output may be used. */
#ifndef LOD_ACCESS_TLS_H
#define LOD_ACCESS_TLS_H

#include <lod/base.h>

typedef struct lod_tls_context lod_tls_context;

/* From PEM files: a certificate followed by its chain, and its key, which has no passphrase. To
 * reload, make a new context and destroy the old. */
lod_status lod_tls_server_context(const char *certificate_file, const char *key_file,
                                  lod_tls_context **context, lod_error *error);

/* Trusts the authorities in `ca_file`, or the system's if that is NULL. Only with `verify` false is
 * any certificate accepted, for any name. */
lod_status lod_tls_client_context(const char *ca_file, bool verify, lod_tls_context **context,
                                  lod_error *error);

/* Filters made from it live on. NULL is allowed. */
void lod_tls_context_destroy(lod_tls_context *context);

/* OpenSSL's SSL_CTX, borrowed, for a library that does its own TLS. */
struct ssl_ctx_st *lod_tls_context_openssl(lod_tls_context *context);

/* Adds lodd's own demands to the system's, for a context that such a library has made. */
void lod_tls_apply_policy(struct ssl_ctx_st *context);

typedef struct lod_tls lod_tls;

/* A server's `host` is NULL. A client's is the name or address that the certificate must bear, and
 * its first output is ready at once. */
lod_status lod_tls_create(lod_tls_context *context, const char *host, lod_tls **tls,
                          lod_error *error);
void lod_tls_destroy(lod_tls *tls); /* NULL is allowed */

/* Copies bytes that came from the peer. Fails if they begin as TLS does not. */
lod_status lod_tls_feed(lod_tls *tls, const void *bytes, size_t size, lod_error *error);

/* Gives up to `capacity` plain bytes. A `*size` of 0 means that it needs feeding, or has ended. */
lod_status lod_tls_read(lod_tls *tls, void *bytes, size_t capacity, size_t *size, lod_error *error);

bool lod_tls_is_ready(const lod_tls *tls);  /* the handshake is over */
bool lod_tls_has_ended(const lod_tls *tls); /* the peer has said that it will send no more */

/* Takes all of the plain bytes. LOD_CONFLICT until the filter is ready. */
lod_status lod_tls_write(lod_tls *tls, const void *bytes, size_t size, lod_error *error);

/* Tells the peer that we will write no more. */
void lod_tls_end(lod_tls *tls);

/* The bytes to send to the peer, valid until the next call; then say how many were sent or copied.
 */
lod_text lod_tls_output(const lod_tls *tls);
void lod_tls_sent(lod_tls *tls, size_t size);

#endif
