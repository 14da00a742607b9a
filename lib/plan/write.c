/* A plan as JSON. Settings at their defaults are left out, but for the clip norm. */
#include "io/json.h"
#include "plan/plan.h"

#include <math.h>

static dpamp_status put_count(json_t *object, const char *key, uint64_t count, uint64_t unset) {
    return count == unset ? DPAMP_OK : dpi_json_put(object, key, json_integer((json_int_t)count));
}

static dpamp_status put_number(json_t *object, const char *key, double number) {
    return number == 0 ? DPAMP_OK : dpi_json_put(object, key, json_real(number));
}

static dpamp_status put_schedule(json_t *object, const dpamp_plan *plan) {
    DPI_TRY(dpi_json_put(object, "schedule", json_string(plan->schedule->name)));
    DPI_TRY(dpi_json_put(object, "steps", json_integer((json_int_t)plan->shape.steps)));
    DPI_TRY(put_count(object, "epochs", plan->shape.epochs, 1));
    if (plan->has_given_separation) {
        DPI_TRY(put_count(object, "separation", plan->shape.separation, 0));
    }
    if (plan->shape.extra_chance > 0) {
        return put_number(object, "participations", dpamp_plan_participations(plan));
    }
    if (plan->schedule->has_exact_participations) {
        return put_count(object, "participations", plan->shape.participations, 0);
    }
    return dpi_json_put(object, "rate", json_real(plan->shape.rate));
}

static dpamp_status put_scales(json_t *object, const dpamp_plan *plan) {
    DPI_TRY(put_count(object, "records", plan->records, 0));
    DPI_TRY(put_number(object, "sigma", plan->sigma));
    DPI_TRY(put_number(object, "sigma_decay", plan->sigmas.decay));
    DPI_TRY(put_number(object, "clip_norm", plan->clip_norm));
    if (plan->divisor_kind == DPAMP_DIVISOR_PADDED_COUNT) {
        return dpi_json_put(object, "divisor", json_string("padded-count"));
    }
    return plan->has_given_divisor ? put_number(object, "divisor", plan->divisor) : DPAMP_OK;
}

static dpamp_status put_padding(json_t *object, const dpamp_plan *plan) {
    if (plan->dummies.kind != DPAMP_DUMMIES_NONE) {
        json_t *dummies = json_pack("{sssf}", "law", dpi_dummy_law_name(plan->dummies.kind), "mean",
                                    plan->dummies.mean);
        DPI_TRY(dpi_json_put(object, "dummies", dummies));
        DPI_TRY(put_number(dummies, "shape", plan->dummies.shape));
    }
    DPI_TRY(put_count(object, "honest_parties", plan->honest_parties, 0));
    DPI_TRY(put_count(object, "max_batch", plan->max_batch, 0));
    return plan->observable_counts ? dpi_json_put(object, "observable_counts", json_true())
                                   : DPAMP_OK;
}

static dpamp_status put_partition(json_t *object, const dpi_split *split) {
    json_t *partition = json_array();
    DPI_TRY(dpi_json_put(object, "partition", partition));
    for (uint64_t i = 0; i < split->segment_count; i++) {
        json_int_t parameters = (json_int_t)split->segments[i].parameters;
        json_int_t part = split->segments[i].part;
        DPI_TRY(dpi_json_append(partition, part == DPAMP_SHARED_PART
                                               ? json_pack("[Is]", parameters, "shared")
                                               : json_pack("[II]", parameters, part)));
    }
    return DPAMP_OK;
}

static dpamp_status put_split(json_t *object, const dpi_split *split) {
    if (split->keep_probability > 0) {
        DPI_TRY(dpi_json_put(object, "dropout",
                             json_pack("{sIsf}", "units", (json_int_t)split->parts,
                                       "keep_probability", split->keep_probability)));
    } else {
        DPI_TRY(put_count(object, "submodels", split->parts, 1));
    }
    DPI_TRY(put_number(object, "shared_fraction", split->shared_fraction));
    return split->segment_count > 0 ? put_partition(object, split) : DPAMP_OK;
}

static dpamp_status put_guarantee(json_t *object, const dpamp_plan *plan) {
    json_t *guarantee =
        json_pack("{sfsfss}", "epsilon", plan->guarantee.epsilon, "delta", plan->guarantee.delta,
                  "method", dpamp_method_name(plan->guarantee.method));
    DPI_TRY(dpi_json_put(object, "guarantee", guarantee));
    uint8_t checksum[DPAMP_PLAN_HASH_BYTES];
    dpi_plan_guarantee_checksum(plan, checksum);
    return dpi_json_put(guarantee, "checksum", dpi_json_from_bytes(checksum, sizeof checksum));
}

/* So that a lag reads as a whole number. */
static json_t *pair_value(double value) {
    return value == floor(value) ? json_integer((json_int_t)value) : json_real(value);
}

static dpamp_status put_strategy(json_t *object, const dpamp_strategy *strategy) {
    const dpi_family *family = strategy->family;
    json_t *member = json_pack("{ss}", "kind", family->kind);
    DPI_TRY(dpi_json_put(object, "strategy", member));
    json_t *terms = json_array();
    DPI_TRY(dpi_json_put(member, family->list_key, terms));
    for (uint64_t i = 0; i < strategy->terms; i++) {
        const double *values = strategy->values + i * family->term_values;
        json_t *term = family->term_values == 1 ? json_real(*values) : json_array();
        DPI_TRY(dpi_json_append(terms, term));
        for (uint64_t k = 0; family->term_values > 1 && k < family->term_values; k++) {
            DPI_TRY(dpi_json_append(term, pair_value(values[k])));
        }
    }
    return DPAMP_OK;
}

static bool names_release(const dpamp_plan *plan) {
    return plan->has_given_release || plan->release != DPAMP_RELEASE_FLOAT;
}

static dpamp_status put_noise(json_t *object, const dpamp_plan *plan) {
    if (names_release(plan)) {
        DPI_TRY(dpi_json_put(object, "release", json_string(dpi_release_name(plan->release))));
    }
    return plan->shape.is_correlated ? put_strategy(object, plan->strategy) : DPAMP_OK;
}

/* The earliest that holds the plan, so that an earlier release can read it. */
static int version_of(const dpamp_plan *plan) {
    bool needs_second = names_release(plan) || plan->has_given_separation ||
                        plan->shape.extra_chance > 0 || dpamp_plan_sigma_changes(plan) ||
                        !dpi_clipping_is_default(&plan->clipping) ||
                        !dpi_people_is_default(&plan->people);
    return needs_second || plan->curve != NULL ? 2 : 1;
}

static dpamp_status put_plan(json_t *object, const dpamp_plan *plan) {
    DPI_TRY(put_schedule(object, plan));
    DPI_TRY(put_scales(object, plan));
    DPI_TRY(put_padding(object, plan));
    DPI_TRY(dpi_people_put(object, &plan->people));
    if (plan->guarantee.delta > 0) {
        DPI_TRY(put_guarantee(object, plan));
    }
    DPI_TRY(dpi_curve_put(object, plan));
    DPI_TRY(put_split(object, &plan->split));
    DPI_TRY(put_noise(object, plan));
    DPI_TRY(dpi_clipping_put(object, &plan->clipping));
    return dpi_number_list_put(object, "sigmas", &plan->sigmas.list);
}

dpamp_status dpi_plan_to_object(const dpamp_plan *plan, json_t **object) {
    DPI_REQUIRE(plan);
    json_t *created = dpi_json_start(DPI_PLAN_FORMAT, version_of(plan));
    dpamp_status status = put_plan(created, plan);
    if (status == DPAMP_OK) {
        *object = created;
    } else {
        json_decref(created);
    }
    return status;
}

dpamp_status dpamp_plan_to_json(const dpamp_plan *plan, char **text) {
    DPI_STANDARD_ARITHMETIC;
    json_t *object = NULL;
    DPI_TRY(dpi_plan_to_object(plan, &object));
    dpamp_status status = dpi_json_print(object, text);
    json_decref(object);
    return status;
}

dpamp_status dpamp_plan_save(const dpamp_plan *plan, const char *path) {
    DPI_STANDARD_ARITHMETIC;
    json_t *object = NULL;
    DPI_TRY(dpi_plan_to_object(plan, &object));
    dpamp_status status = dpi_json_save(object, path);
    json_decref(object);
    return status;
}
