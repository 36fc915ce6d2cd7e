/* A client for a running lodd. Link with lodclient.
 *
 * Calls block until they are answered. While a call waits, or writes, it also reads, and gives what
 * the daemon sends to the listener. A client belongs to one thread at a time.
 *
 * A call borrows its arguments only until it returns. What it gives back is borrowed from the
 * client, and valid until the next call, to which it may be passed.
 *
 * A refusal comes back with the daemon's code and message, and the connection goes on. Once
 * lod_client_is_connected() is false, calls fail until lod_client_reconnect(). */
#ifndef LOD_CLIENT_H
#define LOD_CLIENT_H

#include <lod/view.h>

LOD_BEGIN_API

#define LOD_DEFAULT_ADDRESS "127.0.0.1:7461"

typedef struct lod_client lod_client;

typedef struct lod_selected {
    lod_key key;             /* not one of the engine's, so lod_key_retain() is not for it */
    lod_selection selection; /* LOD_INACTIVE: forget this root */
} lod_selected;

/* One step of a view, whole: the parts of a long list are joined first. */
typedef struct lod_update {
    uint32_t view;
    bool has_seq;
    uint64_t seq; /* of the newest camera taken into account */
    uint64_t revision;
    bool reset; /* a snapshot: drop all that the view held */
    const lod_selected *list;
    size_t count;

    bool has_budget; /* the two below are set, and so is `cost` */
    double bias;
    bool over_budget;
    uint16_t budget_state; /* as in lod_changes */

    bool has_cost; /* the view has a budget, or `report_cost` */
    uint64_t cost;

    lod_text meta; /* the scene's, if it has changed since this view was last told; else empty */

    const struct lod_details *details; /* of a describing view, for lod_mirror_apply(); or NULL */
} lod_update;

/* What an edit did to a followed scene. */
typedef struct lod_edited {
    lod_text scene;
    uint64_t revision;
    const lod_key *roots; /* added or changed */
    size_t root_count;
    const lod_key *removed;
    size_t removed_count;
    bool reset;    /* read the whole scene again */
    lod_text meta; /* the scene's, if it has changed; else empty */
} lod_edited;

/* Any member may be NULL. Arguments last only for the call. A callback must not close the client,
 * and any call that it makes on it is LOD_CONFLICT. */
typedef struct lod_client_listener {
    void *context;
    void (*changes)(void *context, const lod_update *update);
    void (*edited)(void *context, const lod_edited *edited);
    void (*closed)(void *context, uint32_t view, lod_text reason);
    void (*shutdown)(void *context);
} lod_client_listener;

/* All zero is a local daemon without tokens. */
typedef struct lod_client_config {
    /* HOST:PORT, unix:PATH or tls://HOST:PORT; NULL for the default. Of several with commas between
     * them, it takes any that answers. A path may have commas, so `unix:` takes all that follows.
     */
    const char *address;
    const char *token;
    const char *ca_file; /* the authorities to trust, as PEM; NULL for the system's */
    bool insecure;       /* accept any certificate, and send a token in clear beyond loopback */
    int timeout_ms;      /* how long a call bears silence; 0 for a minute, negative for ever */
    lod_client_listener listener;

    /* How long connecting keeps trying, once each address has failed. Above 0, the client also
     * remembers its views for lod_client_reconnect(). And registering, replacing and dropping then
     * reconnect by themselves, and are sent again without being applied twice, unless the
     * connection has owned something or followed a scene. */
    int retry_ms;
} lod_client_config;

/* Connects and says hello. `config` is copied, and may be NULL. */
lod_status lod_client_connect(const lod_client_config *config, lod_client **client,
                              lod_error *error);

/* NULL is allowed. The daemon keeps the views for a while, to be resumed. */
void lod_client_close(lod_client *client);

bool lod_client_is_connected(const lod_client *client);

/* Ends the connection if it stands, and makes another, to any of the addresses. A signal ends the
 * retries early. Owned roots and follows do not come back.
 *
 * With `retry_ms`, views and watches do, under the numbers that they had and with their hysteresis.
 * Each starts with a snapshot, a `lockstep` view perhaps only at its next camera. The listener
 * hears of any that cannot as closed. */
lod_status lod_client_reconnect(lod_client *client, lod_error *error);

/* Of the daemon that it is connected to, or last tried. It lasts as long as the client. */
const char *lod_client_address(const lod_client *client);

/* Gives the listener what has arrived, first waiting up to `timeout_ms` if nothing has (negative:
 * for ever). A signal ends the wait early. */
lod_status lod_client_poll(lod_client *client, int timeout_ms, lod_error *error);

/* For an event loop: call lod_client_poll() with no timeout when this is readable. No message is
 * ever left waiting inside the client. Reconnecting changes it. On Windows, cast it to SOCKET. */
int lod_client_socket(const lod_client *client);

/* Returns after the changes from every edit and watched camera that the daemon has answered. */
lod_status lod_client_ping(lod_client *client, lod_error *error);

typedef struct lod_stat {
    lod_text name;
    double value;
} lod_stat;

lod_status lod_client_stats(lod_client *client, const lod_stat **stats, size_t *count,
                            lod_error *error);

/* Scenes. `meta` and `data` are MessagePack bytes here. A heuristic of another type is sent as its
 * `source`, likewise MessagePack, or as its `fields` if that is empty. */

typedef enum lod_keep {
    LOD_KEEP_DEFAULT, /* as the scene is kept now; for a new one, on disk */
    LOD_KEEP_DISK,
    LOD_KEEP_MEMORY,
    LOD_KEEP_CONNECTION,
} lod_keep;

typedef struct lod_receipt {
    uint64_t revision;
    size_t root_count;      /* now in the scene; not set by a move */
    const lod_key *missing; /* the roots of a move that do not exist */
    size_t missing_count;
} lod_receipt;

/* One atomic edit, which must fit a message. Here and below, `receipt` may be NULL. */
lod_status lod_client_register(lod_client *client, const char *scene, const lod_edit *edit,
                               lod_keep keep, lod_receipt *receipt, lod_error *error);
lod_status lod_client_move(lod_client *client, const char *scene, const lod_move *move,
                           lod_receipt *receipt, lod_error *error);
lod_status lod_client_replace(lod_client *client, const char *scene, const char *from,
                              lod_keep keep, lod_receipt *receipt, lod_error *error);
lod_status lod_client_drop(lod_client *client, const char *scene, lod_error *error);

/* Moves roots without waiting, and passes over any that do not exist. A refusal is returned by the
 * next lod_client_ping() or lod_client_poll(). */
lod_status lod_client_send_move(lod_client *client, const char *scene, const lod_move *move,
                                lod_error *error);

typedef struct lod_publication {
    const lod_edit *document; /* of any size, and only adding; not borrowed from the client */
    lod_keep keep;
    void (*progress)(void *context, size_t roots_sent); /* may be NULL */
    void *context;
} lod_publication;

/* Builds a whole scene under another name, then replaces `scene` with it in one edit. After an
 * error, whose place is in the document, the old scene stands and nothing is left behind. */
lod_status lod_client_publish(lod_client *client, const char *scene,
                              const lod_publication *publication, lod_receipt *receipt,
                              lod_error *error);

typedef struct lod_page {
    lod_edit content;
    uint64_t revision;
    bool has_more;
    uint64_t cursor; /* of the next page */
} lod_page;

/* `cursor` is 0 for the first page. A `limit` of 0 roots leaves it to the daemon. */
lod_status lod_client_get(lod_client *client, const char *scene, uint64_t cursor, size_t limit,
                          lod_page *page, lod_error *error);

/* Those of `roots` that exist, and the named heuristics that they use. */
lod_status lod_client_get_roots(lod_client *client, const char *scene, const lod_key *roots,
                                size_t count, lod_page *page, lod_error *error);

/* Starts the listener's `edited` calls; with `moves`, for moved roots too. */
lod_status lod_client_follow(lod_client *client, const char *scene, bool moves,
                             lod_receipt *receipt, lod_error *error);
lod_status lod_client_unfollow(lod_client *client, const char *scene, lod_error *error);

typedef struct lod_scene_info {
    lod_text name;
    size_t root_count, view_count;
    uint64_t revision;
    lod_text keep;              /* "disk", "memory", "connection" or "file" */
    const lod_text *view_names; /* those that can be watched */
    size_t view_name_count;
    const lod_text *domains; /* of the heuristics that its roots use */
    size_t domain_count;
} lod_scene_info;

lod_status lod_client_list(lod_client *client, const lod_scene_info **scenes, size_t *count,
                           lod_error *error);

/* What a camera would select, with no state touched. `options` may be NULL. */
lod_status lod_client_evaluate(lod_client *client, const char *scene, const lod_camera *camera,
                               const lod_view_options *options, lod_update *result,
                               lod_error *error);

/* Views. */

typedef struct lod_view_request {
    const lod_view_options *options; /* NULL for the defaults */
    bool lockstep;                   /* step on cameras alone, never on a timer or a ping */
    const char *name;                /* lets others watch it; may be NULL */
} lod_view_request;

typedef struct lod_opened {
    uint32_t view;
    lod_text meta;   /* the scene's; an empty map if it has none */
    lod_text resume; /* from opening: a secret to copy, for lod_client_resume() */
    lod_text scene;  /* from watching and resuming */
} lod_opened;

/* `request` may be NULL. The view is silent until its first camera. */
lod_status lod_client_open_view(lod_client *client, const char *scene,
                                const lod_view_request *request, lod_opened *opened,
                                lod_error *error);

/* Watching receives what the named view receives. Resuming takes over the view of a lost
 * connection. Each starts with a snapshot, which may reach the listener before the call returns,
 * though not before `*opened` is set. `scene` may be NULL, and says which view is meant where
 * several scenes have one of that name. */
lod_status lod_client_watch(lod_client *client, const char *name, lod_opened *opened,
                            lod_error *error);
lod_status lod_client_watch_in(lod_client *client, const char *scene, const char *name,
                               lod_opened *opened, lod_error *error);
lod_status lod_client_resume(lod_client *client, lod_text resume, lod_opened *opened,
                             lod_error *error);

/* Returns once the listener has had the changes that the camera causes. `seq` may be NULL. */
lod_status lod_client_camera(lod_client *client, uint32_t view, const lod_camera *camera,
                             const uint64_t *seq, lod_error *error);

/* The same without waiting. A refusal is returned by the next lod_client_ping() or
 * lod_client_poll(). Many of these and a ping step many views for one round trip. */
lod_status lod_client_send_camera(lod_client *client, uint32_t view, const lod_camera *camera,
                                  const uint64_t *seq, lod_error *error);

/* Replaces all of the view's options, and restarts its hysteresis. */
lod_status lod_client_set_view(lod_client *client, uint32_t view, const lod_view_options *options,
                               bool lockstep, lod_error *error);
lod_status lod_client_override(lod_client *client, uint32_t view, const lod_override *overrides,
                               size_t count, lod_error *error);
lod_status lod_client_explain(lod_client *client, uint32_t view, lod_key root,
                              lod_explanation *explanation, lod_error *error);
lod_status lod_client_close_view(lod_client *client, uint32_t view, lod_error *error);

LOD_END_API

#endif
