/* A stranger's program: it knows only the installed headers and libraries. */
#include <lod/client.h>
#include <lod/lod.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    static const float thresholds[] = {10, 50};
    lod_heuristic heuristic = lod_heuristic_default(LOD_HEURISTIC_DISTANCE);
    heuristic.thresholds = thresholds;
    heuristic.threshold_count = 2;
    printf("level %g\n", (double)lod_level(&heuristic, 20));

    lod_client_config config = {.address = argc > 1 ? argv[1] : NULL};
    lod_client *client = NULL;
    lod_error error;
    lod_status status = lod_client_connect(&config, &client, &error);
    if (status == LOD_OK) {
        status = lod_client_ping(client, &error);
        lod_client_close(client);
    }
    printf("ping %s\n", status == LOD_OK ? "ok" : lod_error_message(&error).text);
    return status == LOD_OK ? 0 : 1;
}
