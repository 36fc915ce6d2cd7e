/* The server's counters in Prometheus's text format. */
#ifndef LOD_HTTP_METRICS_H
#define LOD_HTTP_METRICS_H

#include "http/http.h"

#define LOD_METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Has the scenes and tokens that `asker` may see. The caller frees the text. NULL if memory ran
 * out. */
char *lod_metrics_format(const lod_http *http, const lod_token *asker);

#endif
