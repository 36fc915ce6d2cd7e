#include "lodctl/fetch.h"

#include "document/document.h"
#include "lodctl/output.h"

#include <curl/curl.h>

enum {
    MAX_REDIRECTS = 10,
    PROGRESS_BYTES = 256 << 10,
};

typedef struct download {
    ctl_fetcher *fetcher;
    wire_buffer *bytes;
} download;

static void show_progress(const ctl_fetcher *fetcher)
{
    char work[64];
    (void)snprintf(work, sizeof work, "Fetching file %zu, after %.1f MB", fetcher->file_count,
                   (double)fetcher->byte_count / 1e6);
    ctl_progress(work, 0, 0);
}

static size_t receive(char *data, size_t unit, size_t count, void *context)
{
    download *self = context;
    size_t size = unit * count;
    size_t before = self->fetcher->byte_count;
    wire_pack_raw(self->bytes, (lod_text){data, size});
    self->fetcher->byte_count += size;
    if (self->fetcher->byte_count / PROGRESS_BYTES != before / PROGRESS_BYTES) {
        show_progress(self->fetcher);
    }
    return self->bytes->failed || self->bytes->count > DOCUMENT_MAX_FILE_SIZE ? 0 : size;
}

static CURL *open_curl(long timeout)
{
    CURL *curl = curl_easy_init();
    const char *authorities = getenv("CURL_CA_BUNDLE");
    if (curl == NULL || curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https") != CURLE_OK) {
        curl_easy_cleanup(curl);
        return NULL;
    }
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "lodctl");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, timeout);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    if (authorities != NULL && authorities[0] != '\0') {
        curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
    }
    return curl;
}

/* Tilesets name files with spaces and any characters, which a request must have encoded. */
static CURLcode perform(CURL *curl, const char *url)
{
    wire_buffer encoded = {0};
    for (const char *at = url; *at != '\0'; at++) {
        wire_pack_raw(&encoded, *at == ' ' ? lod_text_of("%20") : (lod_text){at, 1});
    }
    wire_pack_raw(&encoded, (lod_text){"", 1});
    CURLcode code =
        encoded.failed ? CURLE_OUT_OF_MEMORY : curl_easy_setopt(curl, CURLOPT_URL, encoded.at);
    wire_buffer_free(&encoded);
    return code == CURLE_OK ? curl_easy_perform(curl) : code;
}

lod_status ctl_fetch(void *fetcher, const char *url, wire_buffer *bytes, lod_error *error)
{
    ctl_fetcher *self = fetcher;
    if (self->curl == NULL && (self->curl = open_curl(self->timeout)) == NULL) {
        return lod_fail(error, LOD_UNAVAILABLE, "cannot be fetched: libcurl did not start");
    }
    self->file_count++;
    show_progress(self);
    download transfer = {self, bytes};
    curl_easy_setopt(self->curl, CURLOPT_WRITEDATA, &transfer);
    CURLcode code = perform(self->curl, url);
    if (code == CURLE_HTTP_RETURNED_ERROR) {
        long answer = 0;
        curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &answer);
        return lod_fail(error, LOD_UNAVAILABLE, "cannot be fetched: the server answered %ld",
                        answer);
    }
    if (bytes->count > DOCUMENT_MAX_FILE_SIZE) {
        return lod_fail(error, LOD_LIMIT, "cannot be fetched: a file must be smaller than 2 GiB");
    }
    if (bytes->failed) {
        return lod_fail_memory(error);
    }
    return code == CURLE_OK ? LOD_OK
                            : lod_fail(error, LOD_UNAVAILABLE, "cannot be fetched: %s",
                                       curl_easy_strerror(code));
}

void ctl_fetcher_close(ctl_fetcher *fetcher)
{
    curl_easy_cleanup(fetcher->curl);
    fetcher->curl = NULL;
}
