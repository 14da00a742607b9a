/* A command's answer: aligned lines for a person, or one JSON object. */
#ifndef TOOLS_REPORT_H
#define TOOLS_REPORT_H

#include <dpamp/result.h>
#include <json.h>

typedef struct report {
    json_object *object; /* NULL where lines are printed */
} report;

report start_report(bool as_json);
void free_report(report out);

/* Prints and empties the object. Call it before a step that may fail once the answer is known.
 * A fault in writing is left for the end of the program, so that a plan is still saved. */
void flush_report(report out);

void report_text(report out, const char *key, const char *text);
void report_count(report out, const char *key, uint64_t count);
void report_bytes(report out, const char *key, uint64_t bytes);
void report_number(report out, const char *key, double number);

/* For epsilon, delta and sigma, which a person must not see rounded down. */
void report_bound(report out, const char *key, double bound);
void report_lower_bound(report out, const char *key, double bound);

/* For what dpamp_plan_setting gives, of a type from dpamp_setting_type. It may cut `text` short. */
void report_typed(report out, const char *key, const char *type, char *text);

/* These add nothing to a person's lines. The last takes over `value`. */
void report_detail(report out, const char *key, double number);
void report_detail_count(report out, const char *key, uint64_t count);
void report_detail_truth(report out, const char *key, bool truth);
void report_detail_list(report out, const char *key, const double *numbers, uint64_t count);
void report_json(report out, const char *key, json_object *value);

/* Takes over `value`. */
void append_json(json_object *array, json_object *value);

/* The neighbours that the answer covers, and its notes. */
void report_conditions(report out, const dpamp_result *result);

/* The method and what the answer is worth, and then its conditions. */
void report_provenance(report out, const dpamp_result *result);

#endif
