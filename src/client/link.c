#include "client/link.h"

enum {
    READ_SIZE = 64 << 10,
    TLS_RECORD_SIZE = 16 << 10,
};

static lod_status check_transfer(int failure, lod_error *error)
{
    return failure == 0 ? LOD_OK
                        : lod_fail(error, LOD_UNAVAILABLE, "the connection was lost: %s",
                                   client_failure_words(failure).text);
}

static lod_status fail_ended(lod_error *error)
{
    return lod_fail(error, LOD_UNAVAILABLE, "the daemon closed the connection");
}

static lod_status send_plain(int socket, lod_text bytes, size_t *sent, lod_error *error)
{
    *sent = 0;
    return bytes.size == 0 ? LOD_OK : check_transfer(client_send(socket, bytes, sent), error);
}

static lod_status send_records(client_link *link, lod_error *error)
{
    size_t sent = 0;
    lod_status status = send_plain(link->socket, lod_tls_output(link->tls), &sent, error);
    lod_tls_sent(link->tls, sent);
    return status;
}

bool client_link_is_sending(const client_link *link)
{
    return link->tls != NULL && lod_tls_output(link->tls).size > 0;
}

lod_status client_link_send(client_link *link, lod_text *bytes, lod_error *error)
{
    size_t taken = 0;
    lod_status status = LOD_OK;
    if (link->tls == NULL) {
        status = send_plain(link->socket, *bytes, &taken, error);
    } else {
        if (bytes->size > 0 && !client_link_is_sending(link)) {
            taken = bytes->size < READ_SIZE ? bytes->size : READ_SIZE;
            status = lod_tls_write(link->tls, bytes->data, taken, error);
        }
        status = status == LOD_OK ? send_records(link, error) : status;
    }
    if (taken > 0) {
        *bytes = (lod_text){bytes->data + taken, bytes->size - taken};
    }
    return status;
}

/* Empties the filter, so that the socket alone says whether there is more to read. */
static lod_status decrypt(lod_tls *tls, wire_buffer *input, lod_error *error)
{
    for (size_t size = 1; size > 0; input->count += size) {
        if (!lod_array_reserve(input, TLS_RECORD_SIZE)) {
            return lod_fail_memory(error);
        }
        if (lod_tls_read(tls, input->at + input->count, TLS_RECORD_SIZE, &size, error) != LOD_OK) {
            return error->status;
        }
    }
    return LOD_OK;
}

lod_status client_link_receive(client_link *link, wire_buffer *input, lod_error *error)
{
    if (!lod_array_reserve(input, READ_SIZE)) {
        return lod_fail_memory(error);
    }
    char *room = input->at + input->count;
    size_t size = 0;
    bool has_ended = false;
    int failure = client_receive(link->socket, room, READ_SIZE, &size, &has_ended);
    if (size == 0) {
        return has_ended ? fail_ended(error) : check_transfer(failure, error);
    }
    if (link->tls == NULL) {
        input->count += size;
        return LOD_OK;
    }
    lod_status status = lod_tls_feed(link->tls, room, size, error);
    return status == LOD_OK ? decrypt(link->tls, input, error) : status;
}

/* The daemon says nothing before it is asked, so nothing is lost with `unasked`. */
static lod_status handshake(client_link *link, int timeout_ms, lod_error *error)
{
    wire_buffer unasked = {0};
    lod_status status = LOD_OK;
    while (status == LOD_OK && (!lod_tls_is_ready(link->tls) || client_link_is_sending(link))) {
        bool is_sending = client_link_is_sending(link);
        if (client_wait(link->socket, is_sending ? POLLOUT : POLLIN, timeout_ms) == 0) {
            status = lod_fail(error, LOD_UNAVAILABLE, "the TLS handshake timed out");
        } else if (is_sending) {
            status = send_records(link, error);
        } else {
            status = client_link_receive(link, &unasked, error);
        }
    }
    wire_buffer_free(&unasked);
    return status;
}

lod_status client_link_open(client_link *link, const client_target *target, lod_error *error)
{
    *link = (client_link){.socket = -1};
    lod_status status = client_target_connect(target, &link->socket, error);
    if (status == LOD_OK && target->tls != NULL) {
        status = lod_tls_create(target->tls, target->address.host, &link->tls, error);
        status = status == LOD_OK ? handshake(link, target->timeout_ms, error) : status;
    }
    if (status != LOD_OK) {
        client_link_close(link);
    }
    return status;
}

void client_link_close(client_link *link)
{
    if (link->tls != NULL) {
        lod_error ignored;
        if (lod_tls_is_ready(link->tls)) {
            lod_tls_end(link->tls);
        }
        (void)send_records(link, &ignored);
        lod_tls_destroy(link->tls);
    }
    if (link->socket >= 0) {
        client_disconnect(link->socket);
    }
    *link = (client_link){.socket = -1};
}
