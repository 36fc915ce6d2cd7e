/* Downloads over http and https, one after another on a kept connection. */
#ifndef LOD_LODCTL_FETCH_H
#define LOD_LODCTL_FETCH_H

#include "wire/pack.h"

/* Zero all but `timeout` to begin. */
typedef struct ctl_fetcher {
    long timeout; /* seconds of silence; 0 for no end */
    void *curl;
    size_t file_count, byte_count; /* so far, for showing progress */
} ctl_fetcher;

/* As import_options.fetch, with a ctl_fetcher as the context. */
lod_status ctl_fetch(void *fetcher, const char *url, wire_buffer *bytes, lod_error *error);

void ctl_fetcher_close(ctl_fetcher *fetcher);

#endif
