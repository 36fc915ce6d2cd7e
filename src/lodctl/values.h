/* Parsers of options' values. */
#ifndef LOD_LODCTL_VALUES_H
#define LOD_LODCTL_VALUES_H

#include "lodctl/options.h"

typedef lod_status ctl_parser(const char *text, void *out, lod_error *error);

/* Each comment gives the type of `*out`. */
ctl_parser ctl_parse_flag;         /* bool; it ignores `text` */
ctl_parser ctl_parse_string;       /* const char * */
ctl_parser ctl_parse_number;       /* ctl_numbers */
ctl_parser ctl_parse_non_negative; /* ctl_numbers */
ctl_parser ctl_parse_positive;     /* ctl_numbers */
ctl_parser ctl_parse_area;         /* ctl_numbers */
ctl_parser ctl_parse_three;        /* ctl_numbers */
ctl_parser ctl_parse_four;         /* ctl_numbers */
ctl_parser ctl_parse_count;        /* size_t, above 0 */
ctl_parser ctl_parse_uint32;       /* uint32_t */
ctl_parser ctl_parse_keep;         /* lod_keep */
ctl_parser ctl_parse_key;          /* lod_key */
ctl_parser ctl_parse_hysteresis;   /* lod_hysteresis_widths */

/* These add to the whole ctl_options. */
ctl_parser ctl_parse_position;
ctl_parser ctl_parse_signal;
ctl_parser ctl_parse_domains;
ctl_parser ctl_parse_budget;
ctl_parser ctl_parse_override;
ctl_parser ctl_parse_plugin;

static inline lod_vec3 ctl_point(ctl_numbers numbers)
{
    return (lod_vec3){numbers.at[0], numbers.at[1], numbers.at[2]};
}

static inline double ctl_number_or(ctl_numbers number, double otherwise)
{
    return number.given ? number.at[0] : otherwise;
}

#endif
