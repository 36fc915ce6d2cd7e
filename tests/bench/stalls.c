/* Runs each event twice: to see what it does to other clients, and under a memory limit. */
#include "bystander.h"
#include "event.h"
#include "sections.h"

#include <unistd.h>

enum {
    STALL_PATIENCE = 90, /* seconds, after which a timed event is given up */
    PATIENCE = 600,      /* for all else */
    STALL_TARGET = 200,
};

#define MEMORY_TARGET 1.15
#define AMPLE_MEMORY (4 * 0x1p30)
#define SMALLEST_LIMIT (128 * 0x1p20) /* at 1M roots */
#define AFTERMATH 0.5                 /* seconds in which an event may still cause a stall */
#define SETTLING 3.0                  /* seconds in which freed memory should go back */
#define QUIET_SCENE "quiet"

/* What the process that makes the load tells this one. */
typedef struct findings {
    double seconds;
    outcome outcome;
} findings;

typedef struct row {
    const event *what;
    bool is_limited; /* a row of memory, not of time */
    stage on;
    server daemon;
    pid_t load; /* 0 once it has failed */
    findings *found;
} row;

static const char *settings_for(const event *what, double memory)
{
    static char text[TEXT_SIZE];
    (void)snprintf(text, sizeof text, "limits: {memory: %.0f, resume_ms: 1 h}\n%s", memory,
                   what->is_from_file ? "scenes: {" SCENE ": " SCENE_FILE "}" : "");
    return text;
}

static _Noreturn void make_load(const row *self)
{
    alarm(PATIENCE);
    trial *run = trial_prepare(self->what, &self->daemon, &self->on);
    give_way();
    await_parent();

    alarm(self->is_limited ? PATIENCE : STALL_PATIENCE);
    double start = wall_time();
    self->what->run(run);
    self->found->seconds = wall_time() - start;
    alarm(PATIENCE);
    await_parent();

    self->found->outcome = trial_check(run);
    await_parent();
    exit(EXIT_SUCCESS);
}

/* Starts a daemon, and returns when all is ready for the event. */
static row prepare_row(const settings *given, const event *what, bool is_limited)
{
    size_t roots = what->is_small ? (full_size(given) + 9) / 10 : full_size(given);
    row self = {what, is_limited, stage_of(what->work, roots),
                .found = share_memory(sizeof(findings))};
    if (what->is_from_file) {
        write_forest(scratch_path(SCENE_FILE), &self.on, FOREST_REACH);
    }
    trial_foresee(&self.on);
    self.daemon = start_lodd(settings_for(what, AMPLE_MEMORY));
    self.load = start_child();
    if (self.load == 0) {
        make_load(&self);
    }
    if (!await_child(self.load)) {
        die("cannot prepare `%s`", what->name);
    }
    return self;
}

/* Lets the load take its next step. False if it has failed or been given up. */
static bool advance(row *self)
{
    if (self->load != 0) {
        release_child(self->load);
        self->load = await_child(self->load) ? self->load : 0;
    }
    return self->load != 0;
}

static void print_count(const char **separator, size_t count, const char *what)
{
    if (count > 0) {
        printf("%s%zu %s", *separator, count, what);
        *separator = ", ";
    }
}

/* Checks the event, prints the last two columns, and stops the row's processes. */
static void finish_row(row *self)
{
    const char *name = self->what->name;
    stop_process(self->daemon.pid);
    if (advance(self)) {
        outcome got = self->found->outcome;
        char refused[TEXT_SIZE];
        (void)snprintf(refused, sizeof refused, "refused (`%s`)", lod_status_name(got.refusal));
        const char *separator = "";
        printf(" %s | ", seconds(self->found->seconds).text);
        print_count(&separator, got.right, "right");
        print_count(&separator, got.late_resets, "checked had a `reset`");
        print_count(&separator, got.wrong, "**wrong**");
        print_count(&separator, got.refusals, refused);
        print_count(&separator, got.closed, "closed");
        print_count(&separator, got.disconnected, "disconnected");
        printf("%s |\n", *separator == '\0' ? "done" : "");

        bool may_refuse = self->is_limited || self->what->may_be_refused;
        size_t faults = got.wrong + got.disconnected + (may_refuse ? 0 : got.refusals + got.closed);
        if (faults > 0) {
            want_at_most((double)faults, 0, amount, "`%s`: wrong outcomes", name);
        }
        stop_process(self->load);
    } else {
        printf(" | **failed**, or not over in %d s |\n",
               self->is_limited ? PATIENCE : STALL_PATIENCE);
        want_at_most(1, 0, amount, "`%s`: runs that did not finish", name);
    }
    unshare_memory(self->found, sizeof *self->found);
}

static void print_wait(longest_wait wait, double echo)
{
    printf(" %s | %s | %s |", seconds(wait.until_delivered).text,
           times(wait.until_delivered / echo).text, seconds(wait.until_read).text);
}

static void time_event(const settings *given, const event *what, double echo)
{
    row self = prepare_row(given, what, false);
    stage one_root = stage_of(&forest, 1);
    lod_client *publisher = connect_to(&self.daemon);
    register_stage(publisher, QUIET_SCENE, &one_root, LOD_KEEP_DEFAULT);
    lod_client_close(publisher);

    bystander *same_scene = start_viewing(&self.daemon, SCENE, &self.on);
    bystander *other_scene = start_viewing(&self.daemon, QUIET_SCENE, &one_root);
    bystander *lag_reader = start_reading_lag(&self.daemon);
    double earlier_lag = read_stat(&self.daemon, "loop_lag_seconds");
    forget_peak(self.daemon.pid);
    double resident = resident_bytes(self.daemon.pid);
    bool is_over = advance(&self);
    rest(AFTERMATH);
    longest_wait wait = stop_bystander(other_scene);
    double same_wait = stop_bystander(same_scene).until_delivered;
    double lag = stop_bystander(lag_reader).until_delivered;
    lag = fmax(lag, is_over ? read_stat(&self.daemon, "loop_lag_seconds") : 0);

    printf("| `%s` | %s | %s |", what->name, what->about, amount((double)self.on.root_count).text);
    print_wait(wait, echo);
    /* A lag that is no higher than before may be the preparation's. */
    printf(" %s | %s%s | %s |", isinf(same_wait) ? "closed" : seconds(same_wait).text,
           is_over && lag <= earlier_lag ? "≤ " : "", is_over ? seconds(lag).text : "",
           bytes(fmax(peak_bytes(self.daemon.pid) - resident, 0)).text);
    want_at_most(wait.until_delivered / echo, STALL_TARGET, times,
                 "`%s`: a bystander's longest wait, over `echo`'s median", what->name);
    finish_row(&self);
}

static _Noreturn void keep_busy(void)
{
    for (;;) {
        wall_time();
    }
}

/* What the machine alone does to a bystander. */
static void time_control(const settings *given, const server *echo, const stage *on, double median)
{
    double duration = 10 * given->duration;
    bystander *viewer = start_viewing(echo, QUIET_SCENE, on);
    pid_t busy = start_child();
    if (busy == 0) {
        keep_busy();
    }
    rest(duration);
    printf("| `control` | `echo` in place of lodd, beside a busy process | |");
    print_wait(stop_bystander(viewer), median);
    printf(" | | | %s | `echo`'s median is %s |\n", seconds(duration).text, seconds(median).text);
    stop_process(busy);
}

void bench_stalls(const settings *given)
{
    print_heading("Stalls: the longest waits of bystanders",
                  "Name | Event | Roots | Another scene | Over `echo`'s median | Until read | The "
                  "same scene | "
                  "Reported lag | Memory taken | Took | Outcome");
    server echo = start_echo();
    stage one_root = stage_of(&forest, 1);
    double median = echo_median(2 * given->duration);
    if (is_wanted(given, "control")) {
        time_control(given, &echo, &one_root, median);
    }
    stop_process(echo.pid);
    for (const event *what = stall_events; what->name != NULL; what++) {
        if (is_wanted(given, what->name)) {
            time_event(given, what, median);
        }
    }
    trial_foresee(NULL);
}

/* All that the event starts with fits, by lodd's own count, and little more. */
static double limit_for(const settings *given, const row *self)
{
    double used = read_stat(&self->daemon, "memory_bytes");
    double at_full_size = self->what->memory > 0 ? self->what->memory : SMALLEST_LIMIT;
    return fmax(used * 1.05 + 16 * 0x1p20, at_full_size * (double)full_size(given) / MILLION);
}

static void weigh_event(const settings *given, const event *what, double settling)
{
    row self = prepare_row(given, what, true);
    double limit = limit_for(given, &self);
    write_settings(settings_for(what, limit));
    if (!reload_lodd(&self.daemon)) {
        die("lodd did not take a memory limit of %s", bytes(limit).text);
    }
    forget_peak(self.daemon.pid);
    double before = resident_bytes(self.daemon.pid);
    advance(&self);
    rest(settling);
    double peak = peak_bytes(self.daemon.pid);
    printf("| `%s` | %s | %s | %s | %s | %s | %s | %s |", what->name, what->about,
           amount((double)self.on.root_count).text, bytes(limit).text, bytes(before).text,
           bytes(peak).text, times(peak / limit).text, bytes(resident_bytes(self.daemon.pid)).text);
    want_at_most(peak / limit, MEMORY_TARGET, times, "`%s`: peak resident memory, over the limit",
                 what->name);
    finish_row(&self);
}

void bench_memory(const settings *given)
{
    print_heading("Memory: what is resident under a limit",
                  "Name | Event | Roots | Limit | Before | Peak | Over the limit | Afterwards | "
                  "Took | Outcome");
    for (const event *what = stall_events; what->name != NULL; what++) {
        if (is_wanted(given, what->name)) {
            weigh_event(given, what, AFTERMATH);
        }
    }
    for (const event *what = memory_events; what->name != NULL; what++) {
        if (is_wanted(given, what->name)) {
            weigh_event(given, what, SETTLING);
        }
    }
    trial_foresee(NULL);
}
