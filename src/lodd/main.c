#include "lodd/daemon.h"
#include "lodd/process.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    EXIT_USAGE = 2
};

static bool act(const lodd_options *options)
{
    switch (options->action) {
    case LODD_SERVE:
        return lodd_daemon_run(options);
    case LODD_CHECK:
        return lodd_daemon_run(options) && puts("ok") >= 0;
    case LODD_HELP:
        return fputs(lodd_usage, stdout) >= 0;
    case LODD_VERSION:
        return printf("lodd %s\n", lod_version()) >= 0;
    }
    return false;
}

int main(int argc, char **argv)
{
    if (!lodd_process_prepare()) {
        return EXIT_FAILURE;
    }
    lod_log_init();

    lodd_options options;
    lod_error error;
    int status = EXIT_USAGE;
    if (lodd_options_parse(argc, argv, &options, &error) == LOD_OK) {
        status = act(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
    } else {
        (void)fprintf(stderr, "lodd: %s\nTry \"lodd --help\".\n", lod_error_message(&error).text);
    }
    lodd_options_free(&options);
    return status;
}
