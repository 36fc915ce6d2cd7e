#include "access/tls.h"

#include "access/tls_error.h"
#include "base/array.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

enum {
    WORTH_KEEPING = 4096, /* an empty queue gives back any more than this */
};

/* OpenSSL's memory BIO would hold the largest burst's worth for as long as the connection lasts. */
typedef struct queue {
    LOD_ARRAY(char) bytes;
    size_t taken;
} queue;

struct lod_tls {
    SSL *ssl;
    BIO_METHOD *method;
    queue input, output;
    bool has_heard, ready;
};

static lod_text queue_peek(const queue *from)
{
    size_t size = from->bytes.count - from->taken;
    return (lod_text){size == 0 ? NULL : from->bytes.at + from->taken, size};
}

static void queue_take(queue *from, size_t size)
{
    from->taken += size;
    lod_text left = queue_peek(from);
    if (from->taken < left.size) {
        return;
    }
    if (left.size > 0) {
        memmove(from->bytes.at, left.data, left.size);
    } else if (from->bytes.capacity > WORTH_KEEPING) {
        lod_array_free(&from->bytes);
    }
    from->bytes.count = left.size;
    from->taken = 0;
}

static bool queue_put(queue *to, const void *bytes, size_t size)
{
    if (!lod_array_reserve(&to->bytes, size)) {
        return false;
    }
    if (size > 0) {
        memcpy(to->bytes.at + to->bytes.count, bytes, size);
        to->bytes.count += size;
    }
    return true;
}

static int on_bio_read(BIO *bio, char *bytes, size_t capacity, size_t *size)
{
    lod_tls *tls = BIO_get_data(bio);
    lod_text waiting = queue_peek(&tls->input);
    BIO_clear_retry_flags(bio);
    if (waiting.size == 0) {
        BIO_set_retry_read(bio);
        return 0;
    }
    *size = waiting.size < capacity ? waiting.size : capacity;
    memcpy(bytes, waiting.data, *size);
    queue_take(&tls->input, *size);
    return 1;
}

static int on_bio_write(BIO *bio, const char *bytes, size_t size, size_t *written)
{
    lod_tls *tls = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    if (!queue_put(&tls->output, bytes, size)) {
        ERR_raise(ERR_LIB_BIO, ERR_R_MALLOC_FAILURE);
        return 0;
    }
    *written = size;
    return 1;
}

static long on_bio_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static bool attach_queues(lod_tls *tls)
{
    tls->method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "lod");
    if (tls->method == NULL) {
        return false;
    }
    BIO_meth_set_read_ex(tls->method, on_bio_read);
    BIO_meth_set_write_ex(tls->method, on_bio_write);
    BIO_meth_set_ctrl(tls->method, on_bio_control);
    BIO *bio = BIO_new(tls->method);
    if (bio == NULL) {
        return false;
    }
    BIO_set_data(bio, tls);
    SSL_set_bio(tls->ssl, bio, bio);
    return true;
}

/* What a call that returned `result` came to. Waiting for the peer, or its end, is no failure. */
static lod_status outcome(const lod_tls *tls, int result, lod_error *error)
{
    int kind = SSL_get_error(tls->ssl, result);
    if (kind == SSL_ERROR_NONE || kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_ZERO_RETURN) {
        return LOD_OK;
    }
    int code = ERR_GET_REASON(ERR_peek_error());
    const char *reason = lod_tls_take_reason();
    if (code == SSL_R_CERTIFICATE_VERIFY_FAILED) {
        return lod_fail(error, LOD_UNAUTHORIZED, "TLS: the daemon's certificate is refused: %s",
                        X509_verify_cert_error_string(SSL_get_verify_result(tls->ssl)));
    }
    return lod_fail(error, LOD_UNAVAILABLE, "TLS: %s", reason);
}

static lod_status greet(lod_tls *tls, const char *host, lod_error *error)
{
    /* To OpenSSL, an empty name means that any will do. */
    if (host[0] == '\0') {
        return lod_fail(error, LOD_BAD_REQUEST, "TLS: the daemon's host name is empty");
    }
    X509_VERIFY_PARAM *checks = SSL_get0_param(tls->ssl);
    X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    bool is_address = X509_VERIFY_PARAM_set1_ip_asc(checks, host) == 1;
    if (!is_address && (X509_VERIFY_PARAM_set1_host(checks, host, 0) != 1 ||
                        SSL_set_tlsext_host_name(tls->ssl, host) != 1)) {
        return lod_fail(error, LOD_BAD_REQUEST, "TLS: cannot ask for the host \"%s\": %s",
                        lod_quote(lod_text_of(host)).text, lod_tls_take_reason());
    }
    ERR_clear_error();
    return outcome(tls, SSL_connect(tls->ssl), error);
}

lod_status lod_tls_create(lod_tls_context *context, const char *host, lod_tls **tls,
                          lod_error *error)
{
    lod_tls *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return lod_fail_memory(error);
    }
    lod_status status = LOD_OK;
    made->ssl = SSL_new(lod_tls_context_openssl(context));
    if (made->ssl == NULL || !attach_queues(made)) {
        ERR_clear_error();
        status = lod_fail_memory(error);
    } else if (host == NULL) {
        SSL_set_accept_state(made->ssl);
    } else {
        status = greet(made, host, error);
    }
    if (status != LOD_OK) {
        lod_tls_destroy(made);
        return status;
    }
    *tls = made;
    return LOD_OK;
}

void lod_tls_destroy(lod_tls *tls)
{
    if (tls == NULL) {
        return;
    }
    SSL_free(tls->ssl);
    BIO_meth_free(tls->method);
    lod_array_free(&tls->input.bytes);
    lod_array_free(&tls->output.bytes);
    free(tls);
}

lod_status lod_tls_feed(lod_tls *tls, const void *bytes, size_t size, lod_error *error)
{
    /* A MessagePack request can pass for the start of an SSL 2 greeting, and OpenSSL would wait for
     * the rest of that. */
    if (!tls->has_heard && size > 0) {
        char kind = *(const char *)bytes;
        if (kind != SSL3_RT_HANDSHAKE && kind != SSL3_RT_ALERT) {
            return lod_fail(error, LOD_UNAVAILABLE, "the other side does not speak TLS");
        }
        tls->has_heard = true;
    }
    return queue_put(&tls->input, bytes, size) ? LOD_OK : lod_fail_memory(error);
}

lod_status lod_tls_read(lod_tls *tls, void *bytes, size_t capacity, size_t *size, lod_error *error)
{
    *size = 0;
    ERR_clear_error(); /* another library's leftovers would pass for ours */
    lod_status status = outcome(tls, SSL_read_ex(tls->ssl, bytes, capacity, size), error);
    tls->ready = status == LOD_OK && (tls->ready || SSL_is_init_finished(tls->ssl));
    return status;
}

bool lod_tls_is_ready(const lod_tls *tls)
{
    return tls->ready;
}

bool lod_tls_has_ended(const lod_tls *tls)
{
    return (SSL_get_shutdown(tls->ssl) & SSL_RECEIVED_SHUTDOWN) != 0;
}

lod_status lod_tls_write(lod_tls *tls, const void *bytes, size_t size, lod_error *error)
{
    if (!tls->ready) {
        return lod_fail(error, LOD_CONFLICT, "TLS: the handshake is not over");
    }
    if (size == 0) {
        return LOD_OK;
    }
    size_t written = 0;
    ERR_clear_error();
    lod_status status = outcome(tls, SSL_write_ex(tls->ssl, bytes, size, &written), error);
    if (status == LOD_OK && written != size) {
        return lod_fail(error, LOD_UNAVAILABLE, "TLS: the other side has broken off");
    }
    return status;
}

void lod_tls_end(lod_tls *tls)
{
    if (tls->ready) {
        (void)SSL_shutdown(tls->ssl);
        ERR_clear_error();
    }
}

lod_text lod_tls_output(const lod_tls *tls)
{
    return queue_peek(&tls->output);
}

void lod_tls_sent(lod_tls *tls, size_t size)
{
    queue_take(&tls->output, size);
}
