/* The processes that the benchmark starts. All listen on loopback, and die with it. */
#ifndef LOD_BENCH_PROCESS_H
#define LOD_BENCH_PROCESS_H

#include "workload.h"

#include <lod/client.h>

#include <sys/types.h>

enum {
    TEXT_SIZE = 256,
};

typedef struct server {
    pid_t pid;
    char address[TEXT_SIZE];
    char web_address[TEXT_SIZE]; /* ws://, for lodd */
} server;

/* The daemon to run: that of this build, unless it is set. */
extern const char *lodd_path;

/* A path in a folder of the benchmark's own, which goes when it ends. Lasts for a few calls. */
const char *scratch_path(const char *name);

/* `settings` is YAML. Unless they say otherwise, it stores its scenes on disk, as by default. */
server start_lodd(const char *settings);

/* On the store and the settings of the last one. */
server restart_lodd(void);

/* Replaces the settings, for the next restart or reload. */
void write_settings(const char *settings);

/* Sends SIGHUP to the last one started, and waits for its log to say whether that worked. */
bool reload_lodd(const server *daemon);

/* A bare libuv server that answers every request with nil. */
server start_echo(void);

/* Returns 0 in the child. */
pid_t start_child(void);
void stop_process(pid_t pid);

/* For a child that stands for other machines, and so must not take a processor from anybody. */
void give_way(void);

/* A child waits in await_parent() until it is released. await_child() returns once it is there, or
 * false if it has ended instead. */
void await_parent(void);
bool await_child(pid_t pid);
void release_child(pid_t pid);

/* Zeroed memory that later children share with this process. */
void *share_memory(size_t size);
void unshare_memory(void *memory, size_t size);

/* Runs one of our programs to its end, with its output thrown away, and returns the seconds. */
double run_program(const char *const arguments[]);

double time_used_by(pid_t pid); /* processor time, in all of its threads */
double resident_bytes(pid_t pid);
double peak_bytes(pid_t pid); /* the most that was resident since forget_peak() */
void forget_peak(pid_t pid);

/* One of the figures of `stats`. */
double read_stat(const server *daemon, const char *name);

lod_client *connect_to(const server *to);
void register_stage(lod_client *client, const char *scene, const stage *on, lod_keep keep);

/* Sends ready-made messages on a client's socket, and reads until `responses` have come. It only
 * finds where each message ends, so that it is the daemon that is timed. */
void exchange(const lod_client *client, lod_text messages, size_t responses);

/* Reads likewise, until the one response that a socket awaits. */
void await_response(int socket);

/* Serves a listening socket until the process is killed. */
_Noreturn void run_echo(int socket);

#endif
