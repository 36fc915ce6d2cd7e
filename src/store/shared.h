/* What a store that several daemons share holds, and what passes to and from it.
 *
 * A scene is a snapshot, which may be absent, followed by a log. Both are runs of numbered rows.
 * Each row of a log has a random id and names the one before, so that two daemons which have
 * reached the same row have the same history. An append names the row that it is to follow.
 *
 * A write is seen by others at once. It is safe from a crash only after a STORE_SYNC. */
#ifndef LOD_STORE_SHARED_H
#define LOD_STORE_SHARED_H

#include "base/list.h"
#include "store/receipt.h"
#include "wire/pack.h"
#include "wire/request.h"

enum {
    STORE_PROFILE_SIZE = 512,
};

/* A store copies the struct, and borrows what it points to until it is closed. */
typedef struct store_settings {
    const char *url;      /* as libpq takes it, with no password */
    const char *password; /* NULL leaves it to libpq */
    size_t timeout_ms;    /* of silence, after which the database or a daemon counts as gone */
    const char *plugins;  /* a daemon cannot join others that differ in this */
} store_settings;

/* Where a scene stands. With `log` 0 there is no such scene. */
typedef struct store_head {
    uint64_t position; /* among all writes, of the last to change this */
    uint64_t snapshot, snapshot_rows;
    uint64_t log, first, end; /* the log's rows that follow the snapshot */
    uint64_t tip;             /* the id of the last row; without one, an id all the same */
    uint64_t revision;
    uint64_t size; /* of all those rows */
    uint64_t turn; /* the session that has the next turn to append, or 0 if any may */
} store_head;

/* A snapshot's rows have only a body. */
typedef struct store_row {
    uint64_t parent, id;
    uint64_t revision; /* that it leaves the scene at */
    lod_blob *body;    /* NULL for a row that only gives the scene a new revision */
} store_row;

typedef struct store_notice {
    char name[WIRE_MAX_NAME_SIZE];
    size_t name_size;
    store_head head;
    bool has_row; /* the log's last, if that is short */
    store_row row;
} store_notice;

typedef struct store_parcel {
    lod_link link;
    bool is_news;
} store_parcel;

/* What has changed since the last news, by any daemon's doing. It comes before the outcome of the
 * write that caused it. */
typedef struct store_news {
    store_parcel parcel;
    uint64_t session;  /* this daemon's present connection, or 0 while the database is away */
    lod_error trouble; /* why it is away */
    bool is_hopeless;  /* the database answers, and refuses us */

    uint64_t daemon;  /* this one's number */
    bool is_whole;    /* the first of a session: it has every scene, whatever came before */
    bool was_evicted; /* the others have taken this daemon for dead */
    LOD_ARRAY(uint64_t) daemons; /* those that are alive, ascending; empty if they are as before */
    LOD_ARRAY(store_notice) notices;
} store_news;

typedef void store_subscriber(void *context, const store_news *news);

typedef enum store_request_kind {
    STORE_APPEND,  /* `body` to `name` at `head.revision`, if its tip is `head.tip`, or 0 for no
                    * scene. With no body it only checks that, and revision 0 leaves no receipt */
    STORE_UPLOAD,  /* `body` as row `head.snapshot_rows` of `head.snapshot`, which 0 begins */
    STORE_REPLACE, /* `name` with the scene `from`, or else with `head`'s snapshot, or else with
                    * nothing. The revision will be at least `head.revision` */
    STORE_REBASE,  /* `name` on `head`'s snapshot, which is the scene as of `head`'s log and tip */
    STORE_READ,    /* some rows of `head.log` from `head.first` on, and before `head.end` */
    STORE_POLL,    /* ends after the news of all that was written before it */
    STORE_SYNC,    /* ends once all that `session` has written or seen is safe */
} store_request_kind;

typedef enum store_verdict {
    STORE_DONE,
    STORE_COMPACT,  /* done, and this daemon is to compact the log */
    STORE_REPEATED, /* the receipt was there already, and has its revision now */
    STORE_STALE,    /* the tip is another. The daemon has a place in the scene's queue of turns */
    STORE_MISSING,  /* there is no scene to drop or rename, or the snapshot cannot be used */
} store_verdict;

/* Set what the kind needs, and zero the rest. It is the store's until `done`. */
typedef struct store_request {
    store_request_kind kind;
    lod_text name, from, body;
    store_head head; /* afterwards, the scene's or the upload's */
    uint64_t root_count;
    store_receipt receipt;
    struct store_request *next; /* more replacements, for all or none; the first has the outcome */
    uint64_t session;           /* afterwards, the one that it went through */
    void (*done)(struct store_request *request);

    lod_error error; /* after one, a write may have been made or not */
    store_verdict verdict;
    LOD_ARRAY(store_row) rows; /* free them with store_request_free_rows() */

    store_parcel parcel; /* private */
} store_request;

void store_request_free_rows(store_request *request);

/* LOD_BAD_REQUEST, without quoting it, if libpq cannot read the URL or it has a password. */
lod_status store_url_check(const char *url, lod_error *error);

#endif
