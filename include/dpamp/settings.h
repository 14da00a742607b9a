/** @file
 * A plan's settings by name, with their values as text.
 *
 * The names are the command's flags and Python's keywords, which both go through these calls. So
 * the same words give the same plan everywhere. The manual's page on settings lists them.
 */
#ifndef DPAMP_SETTINGS_H
#define DPAMP_SETTINGS_H

#include <dpamp/builder.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Starts a plan from `count` settings in any order, such as "rate" with the value "256/60000".
 * Numbers are read alike in every locale. `context`, which may be NULL, serves for fitting "bands"
 * or a "preset" to the run. */
DPAMP_API dpamp_status dpamp_builder_from_settings(const dpamp_context *context,
                                                   const char *const *names,
                                                   const char *const *values, uint64_t count,
                                                   dpamp_builder **builder);

/** Gives a setting's value, with the digits that read back exactly. It is empty if the plan does
 * not have the setting, or keeps only its outcome, as with "preset". Free `value` with
 * dpamp_buffer_free(). */
DPAMP_API dpamp_status dpamp_plan_setting(const dpamp_plan *plan, const char *name, char **value);

/** Returns the name of the setting at `index`, counting from 0, or NULL past the last. */
DPAMP_API const char *dpamp_setting_name(uint64_t index);

/** Returns "count", "number", "switch" (true or false), "word", "list" or "pairs", or NULL for an
 * unknown name. Commas part a list's items, and a colon the halves of a pair. */
DPAMP_API const char *dpamp_setting_type(const char *name);

/** Returns what the help calls the value, such as "LAG:W,...". It is NULL for a switch or an
 * unknown name. */
DPAMP_API const char *dpamp_setting_placeholder(const char *name);

/** Returns what the setting does and its default, or NULL for an unknown name. */
DPAMP_API const char *dpamp_setting_help(const char *name);

#ifdef __cplusplus
}
#endif

#endif
