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

/* A path in a folder of the benchmark's own, which goes when it ends. Lasts for a few calls. */
const char *scratch_path(const char *name);

/* `settings` is YAML. Unless they say otherwise, it stores its scenes on disk, as by default. */
server start_lodd(const char *settings);

/* On the store and the settings of the last one. */
server restart_lodd(void);

/* A bare libuv server that answers every request with nil. */
server start_echo(void);

/* Returns 0 in the child. */
pid_t start_child(void);
void stop_process(pid_t pid);

/* Runs one of our programs to its end, with its output thrown away, and returns the seconds. */
double run_program(const char *const arguments[]);

double resident_bytes(pid_t pid);

lod_client *connect_to(const server *to);
void register_stage(lod_client *client, const char *scene, const stage *on, lod_keep keep);

/* Sends ready-made messages on a client's socket, and reads until `responses` have come. It only
 * finds where each message ends, so that it is the daemon that is timed. */
void exchange(const lod_client *client, lod_text messages, size_t responses);

/* Serves a listening socket until the process is killed. */
_Noreturn void run_echo(int socket);

#endif
