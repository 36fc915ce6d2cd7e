/* A lod_tls_context is an SSL_CTX, whose own count of references lets filters outlive it. */
#include "access/tls.h"
#include "access/tls_error.h"

#include <openssl/ssl.h>

void lod_tls_apply_policy(SSL_CTX *context)
{
    /* The system's policy may ask for more, but not for less. */
    if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION) {
        SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    }
    /* Connections are many and long, so keep nothing for idle ones, or for resuming. */
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
}

static SSL_CTX *create(const SSL_METHOD *method)
{
    SSL_CTX *context = SSL_CTX_new(method);
    if (context != NULL) {
        lod_tls_apply_policy(context);
    }
    return context;
}

static lod_status fail_start(lod_error *error)
{
    return lod_fail(error, LOD_UNAVAILABLE, "cannot set up TLS: %s", lod_tls_take_reason());
}

static lod_status fail_file(const char *what, const char *path, lod_error *error)
{
    const char *reason = lod_tls_take_reason();
    /* The key itself, pasted where its path belongs, must not reach the log. */
    if (strstr(path, "-----BEGIN") != NULL) {
        return lod_fail(error, LOD_BAD_REQUEST, "expected the path of a %s, not its text", what);
    }
    return lod_fail(error, LOD_BAD_REQUEST, "cannot use \"%s\" as a PEM %s: %s",
                    lod_quote(lod_text_of(path)).text, what, reason);
}

/* Without this, OpenSSL would ask on the terminal. */
static int refuse_passphrase(char *passphrase, int size, int writing, void *asked)
{
    (void)passphrase, (void)size, (void)writing;
    if (asked != NULL) {
        *(bool *)asked = true;
    }
    return -1;
}

static lod_status load_key(SSL_CTX *context, const char *path, lod_error *error)
{
    bool asked = false;
    SSL_CTX_set_default_passwd_cb_userdata(context, &asked);
    bool loaded = SSL_CTX_use_PrivateKey_file(context, path, SSL_FILETYPE_PEM) == 1;
    SSL_CTX_set_default_passwd_cb_userdata(context, NULL);
    if (loaded) {
        return LOD_OK;
    }
    if (!asked) {
        return fail_file("private key", path, error);
    }
    ERR_clear_error();
    return lod_fail(error, LOD_BAD_REQUEST, "\"%s\" has a passphrase; give the key without one",
                    lod_quote(lod_text_of(path)).text);
}

static lod_status load_identity(SSL_CTX *context, const char *certificate_file,
                                const char *key_file, lod_error *error)
{
    SSL_CTX_set_default_passwd_cb(context, refuse_passphrase);
    /* In this order, a key that is not the certificate's is found by the last check alone. */
    if (load_key(context, key_file, error) != LOD_OK) {
        return lod_error_within(error, "key");
    }
    if (SSL_CTX_use_certificate_chain_file(context, certificate_file) != 1) {
        fail_file("certificate", certificate_file, error);
        return lod_error_within(error, "certificate");
    }
    if (SSL_CTX_check_private_key(context) != 1) {
        ERR_clear_error();
        lod_fail(error, LOD_BAD_REQUEST, "\"%s\" is not the key of the certificate \"%s\"",
                 lod_quote(lod_text_of(key_file)).text,
                 lod_quote(lod_text_of(certificate_file)).text);
        return lod_error_within(error, "key");
    }
    return LOD_OK;
}

lod_status lod_tls_server_context(const char *certificate_file, const char *key_file,
                                  lod_tls_context **context, lod_error *error)
{
    SSL_CTX *made = create(TLS_server_method());
    if (made == NULL) {
        return fail_start(error);
    }
    if (load_identity(made, certificate_file, key_file, error) != LOD_OK) {
        SSL_CTX_free(made);
        return lod_error_within(error, "tls");
    }
    *context = (lod_tls_context *)made;
    return LOD_OK;
}

static lod_status load_authorities(SSL_CTX *context, const char *ca_file, lod_error *error)
{
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    if (ca_file == NULL) {
#if defined(_WIN32) && OPENSSL_VERSION_PREREQ(3, 2)
        /* OpenSSL's own folder is usually empty there, and is all that is left if this fails. */
        (void)SSL_CTX_load_verify_store(context, "org.openssl.winstore:");
        ERR_clear_error();
#endif
        return SSL_CTX_set_default_verify_paths(context) == 1 ? LOD_OK : fail_start(error);
    }
    if (SSL_CTX_load_verify_file(context, ca_file) != 1) {
        return fail_file("list of authorities", ca_file, error);
    }
    return LOD_OK;
}

lod_status lod_tls_client_context(const char *ca_file, bool verify, lod_tls_context **context,
                                  lod_error *error)
{
    SSL_CTX *made = create(TLS_client_method());
    if (made == NULL) {
        return fail_start(error);
    }
    if (verify && load_authorities(made, ca_file, error) != LOD_OK) {
        SSL_CTX_free(made);
        return error->status;
    }
    *context = (lod_tls_context *)made;
    return LOD_OK;
}

void lod_tls_context_destroy(lod_tls_context *context)
{
    SSL_CTX_free(lod_tls_context_openssl(context));
}

SSL_CTX *lod_tls_context_openssl(lod_tls_context *context)
{
    return (SSL_CTX *)context;
}
