/* The settings that are more than a member of the plan. setting.h says what each kind of hook does.
 */
#ifndef DPI_PLAN_HOOKS_H
#define DPI_PLAN_HOOKS_H

#include "plan/setting.h"

typedef dpamp_status dpi_set_hook(dpamp_builder *builder, const dpi_value *value);
typedef dpi_value dpi_get_hook(const dpamp_plan *plan);
typedef bool dpi_stated_hook(const dpamp_plan *plan);

dpi_get_hook dpi_get_schedule, dpi_hashed_epochs;

dpi_set_hook dpi_set_rate, dpi_set_participations, dpi_set_batch_size;
dpi_get_hook dpi_get_participations;
dpi_stated_hook dpi_states_rate, dpi_states_participations;
dpi_get_hook dpi_hashed_participations;

dpi_set_hook dpi_set_divisor;
dpi_get_hook dpi_get_divisor;
dpi_stated_hook dpi_states_divisor;

dpi_set_hook dpi_set_taps, dpi_set_buffers, dpi_set_coefficients, dpi_set_strategy_kind;
dpi_get_hook dpi_get_taps, dpi_get_buffers, dpi_get_coefficients, dpi_get_strategy_kind;
dpi_get_hook dpi_get_bands;
dpi_stated_hook dpi_states_strategy;

dpi_set_hook dpi_set_dummy_shape;
dpi_get_hook dpi_hashed_dummy_law;

dpi_set_hook dpi_set_submodels, dpi_set_dropout, dpi_set_shared_fraction, dpi_set_partition;
dpi_get_hook dpi_get_submodels, dpi_get_dropout_units, dpi_get_partition, dpi_hashed_parts;

dpi_set_hook dpi_set_separation, dpi_set_release;
dpi_stated_hook dpi_states_separation, dpi_states_release;
dpi_get_hook dpi_hashed_separation, dpi_hashed_release;

dpi_set_hook dpi_set_sigmas, dpi_set_sigma_decay, dpi_set_clip_groups, dpi_set_clip_quantile;
dpi_get_hook dpi_hashed_neighbours;

#endif
