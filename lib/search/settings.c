/* Starts either search from settings by name. The base plan is decided here alone, so the same
 * words give the same plan in C, the command and Python. */
#include "plan/values.h"
#include "search/dummies.h"
#include "search/named_strategy.h"
#include "search/options.h"
#include "search/tuning.h"

#include <dpamp/pad.h>
#include <math.h>

static const char *const SIGMA[] = {"sigma", "sigmas", "sigma_decay", NULL};
static const char *const NOISE[] = {"preset", "taps", "buffers", "coefficients", "decay", NULL};
static const char *const PADDING[] = {"rate", "participations", "dummies", NULL};

static dpi_value *value_of(dpi_values *values, const char *name) {
    return &values->of[dpi_setting_find(name) - DPI_SETTINGS];
}

static dpi_value take_out(dpi_values *values, const char *name) {
    dpi_value value = *value_of(values, name);
    *value_of(values, name) = (dpi_value){0};
    return value;
}

static dpi_value word(const char *text) {
    return (dpi_value){.is_set = true, .word = text};
}

/* The first of the names that is given, or NULL. */
static const char *first_given(const dpi_values *values, const char *const *names) {
    while (*names != NULL && !dpi_value_of(values, *names)->is_set) {
        names++;
    }
    return *names;
}

static dpamp_status refuse_chosen(const dpi_values *values, const char *const *names) {
    const char *name = first_given(values, names);
    return name == NULL ? DPAMP_OK
                        : DPI_FAIL(DPAMP_INVALID, name,
                                   "%s cannot be given, since the search chooses it", name);
}

static uint64_t count_in(dpi_value value) {
    return value.number < 0x1p64 ? (uint64_t)value.number : UINT64_MAX;
}

/* Rounding the steps up must not rule out the schedules that need whole participations, and a
 * schedule that is named gets any multiple of steps that it needs. */
static dpamp_status fit_epochs(dpamp_builder *builder, double epochs, const char *schedule,
                               uint64_t separation) {
    dpamp_plan named = *builder->draft;
    if (schedule != NULL) {
        DPI_TRY(dpi_schedule_find(schedule, &named.schedule));
        named.shape.separation = separation > 0 ? separation : 1;
        dpamp_builder sized = {&named, DPI_FREQUENCY_EPOCHS, .frequency = epochs};
        DPI_TRY(dpi_resolve_frequency(&sized, &named.shape));
    }
    builder->draft->shape.steps = named.shape.steps;
    return dpamp_builder_set_participations(builder, epochs);
}

typedef struct start {
    dpi_values values;
    dpamp_builder *builder;
    dpamp_plan *base;
} start;

static void release(start *made) {
    dpamp_plan_free(made->base);
    dpamp_builder_free(made->builder);
    dpi_values_free(&made->values);
}

/* Free the search even if this fails. */
static dpamp_status start_search(start *made, dpamp_search **search) {
    dpi_values *values = &made->values;
    DPI_TRY(refuse_chosen(values, SIGMA));
    DPI_TRY(refuse_chosen(values, NOISE));
    const char *schedule = take_out(values, "schedule").word;
    const uint64_t separation = count_in(take_out(values, "separation"));
    const dpi_value bands = take_out(values, "bands");
    *value_of(values, "schedule") = word("poisson");
    DPI_TRY(dpi_builder_from_values(values, &made->builder));
    if (!value_of(values, "steps")->is_set) {
        DPI_TRY(
            fit_epochs(made->builder, value_of(values, "epochs")->number, schedule, separation));
    }
    /* Some plans, such as a group's that is cut, cannot be built without dummies. */
    const bool lacks_dummies = dpi_plan_lacks_dummies(made->builder->draft);
    if (lacks_dummies) {
        made->builder->draft->dummies = DPI_ANY_DUMMIES;
    }
    DPI_TRY(dpamp_builder_build(made->builder, &made->base));
    DPI_TRY(dpamp_search_create(made->base, search));
    (*search)->chooses_dummies = lacks_dummies;
    DPI_TRY(dpamp_search_set_schedule(*search, schedule));
    DPI_TRY(dpamp_search_set_separation(*search, separation));
    return bands.is_set ? dpamp_search_set_bands(*search, count_in(bands), count_in(bands))
                        : DPAMP_OK;
}

dpamp_status dpamp_search_from_settings(const char *const *names, const char *const *values,
                                        uint64_t count, dpamp_search **search) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(search);
    start made = {0};
    dpamp_search *created = NULL;
    dpamp_status status = dpi_values_read(names, values, count, &made.values);
    status = status == DPAMP_OK ? start_search(&made, &created) : status;
    release(&made);
    if (status != DPAMP_OK) {
        dpamp_search_free(created);
        return status;
    }
    *search = created;
    return DPAMP_OK;
}

/* A batch size is that of the padded batch, and serves to count the steps. */
static dpamp_status size_padded_run(dpi_values *values) {
    dpi_value *max_batch = value_of(values, "max_batch");
    dpi_value batch_size = take_out(values, "batch_size");
    if (batch_size.is_set && max_batch->is_set) {
        return DPI_FAIL(DPAMP_INVALID, "batch_size",
                        "batch_size cannot be combined with max_batch, for which it stands here");
    }
    if (batch_size.is_set && !(batch_size.number >= 1 && fmod(batch_size.number, 1) == 0)) {
        return DPI_FAIL(DPAMP_INVALID, "batch_size",
                        "batch_size is %.15g, but a padded batch needs a whole number from 1 on",
                        batch_size.number);
    }
    *max_batch = batch_size.is_set ? batch_size : *max_batch;
    if (!max_batch->is_set || !value_of(values, "records")->is_set) {
        const char *name = max_batch->is_set ? "records" : "max_batch";
        return DPI_FAIL(DPAMP_INVALID, name, "%s is needed", name);
    }
    if (!value_of(values, "steps")->is_set) {
        *value_of(values, "batch_size") =
            dpi_number_value(max_batch->number * fmax(value_of(values, "parties")->number, 1));
    } else if (value_of(values, "steps")->number == 0) {
        return DPI_FAIL(DPAMP_INVALID, "steps", "steps is 0, but must be at least 1");
    }
    return DPAMP_OK;
}

/* The search replaces the participations and the dummies, but a plan needs them, and a preset is
 * fitted to the former. Correlated noise needs a record's steps apart: by default, half of the gap
 * between them when batches are full. */
static dpamp_status start_padding(const dpamp_context *context, start *made) {
    dpi_values *values = &made->values;
    DPI_TRY(refuse_chosen(values, SIGMA));
    DPI_TRY(refuse_chosen(values, PADDING));
    DPI_TRY(size_padded_run(values));
    const bool is_correlated =
        first_given(values, NOISE) != NULL || value_of(values, "bands")->number > 1;
    const bool chooses_schedule = !value_of(values, "schedule")->is_set;
    if (chooses_schedule) {
        *value_of(values, "schedule") = word(is_correlated ? "minsep-allocation" : "poisson");
    }
    DPI_TRY(dpi_builder_from_values(values, &made->builder));
    dpamp_plan *draft = made->builder->draft;
    draft->dummies = DPI_ANY_DUMMIES;
    const double steps = (double)draft->shape.steps;
    const double slots = dpi_plan_pools(draft) * (double)draft->max_batch;
    const double gap = fmin(fmax((double)draft->records / slots, 1), steps);
    if (chooses_schedule && is_correlated && !draft->has_given_separation) {
        DPI_TRY(
            dpamp_builder_set_separation(made->builder, (uint64_t)dpi_to_digits(ceil(gap / 2), 2)));
    }
    DPI_TRY(dpamp_builder_set_participations(
        made->builder, value_of(values, "preset")->is_set ? floor(steps / gap) : 1));
    DPI_TRY(dpi_set_named_strategy(context, values, made->builder));
    return dpamp_builder_build(made->builder, &made->base);
}

dpamp_status dpamp_pad_from_settings(const dpamp_accountant *accountant, const char *const *names,
                                     const char *const *values, uint64_t count, double epsilon,
                                     double delta, dpamp_padding **padding) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(padding);
    const dpi_settings settings = dpi_accountant_settings(accountant);
    start made = {0};
    dpamp_status status = dpi_values_read(names, values, count, &made.values);
    status = status == DPAMP_OK ? start_padding(&settings.context, &made) : status;
    status =
        status == DPAMP_OK ? dpamp_pad(accountant, made.base, epsilon, delta, padding) : status;
    release(&made);
    return status;
}
