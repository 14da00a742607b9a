/* A plan from JSON. Every setting goes through the builder, so a file can say no more than a call.
 */
#include "io/json.h"
#include "plan/plan.h"

#include <string.h>

static dpamp_status read_count(const json_t *object, const char *key, dpamp_builder *builder,
                               dpamp_status (*set)(dpamp_builder *, uint64_t)) {
    if (!dpi_json_has(object, key)) {
        return DPAMP_OK;
    }
    uint64_t count = 0;
    DPI_TRY(dpi_json_count(object, key, &count));
    return set(builder, count);
}

static dpamp_status read_number(const json_t *object, const char *key, dpamp_builder *builder,
                                dpamp_status (*set)(dpamp_builder *, double)) {
    if (!dpi_json_has(object, key)) {
        return DPAMP_OK;
    }
    double number = 0;
    DPI_TRY(dpi_json_number(object, key, &number));
    return set(builder, number);
}

static dpamp_status read_nested(const json_t *object, const char *key, dpamp_builder *builder,
                                dpamp_status (*read)(json_t *, dpamp_builder *)) {
    json_t *member = json_object_get(object, key);
    dpamp_status status = member != NULL ? read(member, builder) : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpi_locate_error("%s", key);
    }
    return status;
}

static dpamp_status check_exclusive(const json_t *object, const char *key, const char *other) {
    if (dpi_json_has(object, key) && dpi_json_has(object, other)) {
        return DPI_FAIL(DPAMP_INVALID, key, "%s and %s cannot both be given", key, other);
    }
    return DPAMP_OK;
}

static bool is_word(const json_t *value, const char *word) {
    return json_is_string(value) && strcmp(json_string_value(value), word) == 0;
}

static dpamp_status read_divisor(const json_t *object, dpamp_builder *builder) {
    const json_t *value = json_object_get(object, "divisor");
    if (value == NULL) {
        return DPAMP_OK;
    }
    if (json_is_number(value)) {
        return dpamp_builder_set_divisor(builder, DPAMP_DIVISOR_CONSTANT, json_number_value(value));
    }
    if (is_word(value, "padded-count")) {
        return dpamp_builder_set_divisor(builder, DPAMP_DIVISOR_PADDED_COUNT, 0);
    }
    if (is_word(value, "batch-size")) {
        return dpamp_builder_set_divisor(builder, DPAMP_DIVISOR_BATCH_SIZE, 0);
    }
    return DPI_FAIL(DPAMP_INVALID, "divisor", "divisor must be a number or \"padded-count\"");
}

static dpamp_status read_release(const json_t *object, dpamp_builder *builder) {
    if (!dpi_json_has(object, "release")) {
        return DPAMP_OK;
    }
    const char *name = NULL;
    DPI_TRY(dpi_json_string(object, "release", &name));
    for (dpamp_release release = DPAMP_RELEASE_FLOAT; release <= DPAMP_RELEASE_EXACT; release++) {
        if (strcmp(name, dpi_release_name(release)) == 0) {
            return dpamp_builder_set_release(builder, release);
        }
    }
    return DPI_FAIL(DPAMP_INVALID, "release", "release is \"%.60s\", but must be exact or float",
                    name);
}

static dpamp_status read_term(const json_t *term, const dpi_family *family, double *values) {
    if (family->term_values == 1) {
        return dpi_json_as_number(term, "a coefficient", values);
    }
    if (json_array_size(term) != family->term_values) {
        return DPI_FAIL(DPAMP_INVALID, family->list_key,
                        "each of the %s must be a pair of numbers, in brackets", family->list_key);
    }
    for (size_t i = 0; i < family->term_values; i++) {
        DPI_TRY(dpi_json_as_number(json_array_get(term, i), "half of a pair", &values[i]));
    }
    return DPAMP_OK;
}

static dpamp_status read_terms(const json_t *array, dpamp_strategy *strategy) {
    const dpi_family *family = strategy->family;
    for (size_t i = 0; i < strategy->terms; i++) {
        DPI_TRY(read_term(json_array_get(array, i), family,
                          strategy->values + i * family->term_values));
    }
    return family->settle(strategy);
}

static dpamp_status read_strategy(json_t *object, dpamp_builder *builder) {
    const char *kind = NULL;
    const dpi_family *family = NULL;
    if (!json_is_object(object)) {
        return DPI_FAIL(DPAMP_INVALID, "", "must be an object, in braces");
    }
    DPI_TRY(dpi_json_string(object, "kind", &kind));
    DPI_TRY(dpi_family_find(kind, &family));
    DPI_TRY(dpi_json_check_keys(object, (const char *const[]){"kind", family->list_key, NULL}));
    json_t *array = NULL;
    DPI_TRY(dpi_json_array(object, family->list_key, &array));
    dpamp_strategy *strategy = NULL;
    DPI_TRY(dpi_strategy_create(family, json_array_size(array), &strategy));
    dpamp_status status = read_terms(array, strategy);
    if (status == DPAMP_OK) {
        status = dpamp_builder_set_strategy(builder, strategy);
    }
    dpamp_strategy_free(strategy);
    return status;
}

static dpamp_status read_dummies(json_t *object, dpamp_builder *builder) {
    DPI_TRY(dpi_json_check_keys(object, (const char *const[]){"law", "mean", "shape", NULL}));
    const char *law = NULL;
    double mean = 0;
    DPI_TRY(dpi_json_string(object, "law", &law));
    DPI_TRY(dpi_json_number(object, "mean", &mean));
    if (strcmp(law, dpi_dummy_law_name(DPAMP_DUMMIES_NEGATIVE_BINOMIAL)) == 0) {
        double shape = 0;
        DPI_TRY(dpi_json_number(object, "shape", &shape));
        return dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_NEGATIVE_BINOMIAL, mean, shape);
    }
    if (strcmp(law, dpi_dummy_law_name(DPAMP_DUMMIES_POISSON)) != 0) {
        return DPI_FAIL(DPAMP_INVALID, "law", "law is \"%.60s\", but must be negbin or poisson",
                        law);
    }
    if (dpi_json_has(object, "shape")) {
        return DPI_FAIL(DPAMP_INVALID, "shape", "shape is given, but the poisson law has none");
    }
    return dpamp_builder_set_dummies(builder, DPAMP_DUMMIES_POISSON, mean, 0);
}

static dpamp_status read_padding(const json_t *object, dpamp_builder *builder) {
    DPI_TRY(read_nested(object, "dummies", builder, read_dummies));
    DPI_TRY(read_count(object, "honest_parties", builder, dpamp_builder_set_honest_parties));
    DPI_TRY(read_count(object, "max_batch", builder, dpamp_builder_set_max_batch));
    bool observable = false;
    if (dpi_json_has(object, "observable_counts")) {
        DPI_TRY(dpi_json_bool(object, "observable_counts", &observable));
    }
    return dpamp_builder_set_observable_counts(builder, observable);
}

static dpamp_status read_dropout(json_t *object, dpamp_builder *builder) {
    DPI_TRY(dpi_json_check_keys(object, (const char *const[]){"units", "keep_probability", NULL}));
    uint64_t units = 0;
    double keep_probability = 0;
    DPI_TRY(dpi_json_count(object, "units", &units));
    DPI_TRY(dpi_json_number(object, "keep_probability", &keep_probability));
    return dpamp_builder_set_dropout(builder, units, keep_probability);
}

static dpamp_status read_segment(const json_t *pair, dpamp_builder *builder) {
    if (json_array_size(pair) != 2) {
        return DPI_FAIL(DPAMP_INVALID, "partition",
                        "must be [parameters, part] or [parameters, \"shared\"]");
    }
    uint64_t parameters = 0;
    DPI_TRY(dpi_json_as_count(json_array_get(pair, 0), "parameters", &parameters));
    if (is_word(json_array_get(pair, 1), "shared")) {
        return dpamp_builder_append_part(builder, parameters, DPAMP_SHARED_PART);
    }
    uint64_t part = 0;
    DPI_TRY(dpi_json_as_count(json_array_get(pair, 1), "part", &part));
    return dpamp_builder_append_part(builder, parameters, (int64_t)part);
}

static dpamp_status read_split(const json_t *object, dpamp_builder *builder) {
    DPI_TRY(check_exclusive(object, "submodels", "dropout"));
    DPI_TRY(read_count(object, "submodels", builder, dpamp_builder_set_submodels));
    DPI_TRY(read_nested(object, "dropout", builder, read_dropout));
    DPI_TRY(read_number(object, "shared_fraction", builder, dpamp_builder_set_shared_fraction));
    json_t *partition = NULL;
    if (dpi_json_has(object, "partition")) {
        DPI_TRY(dpi_json_array(object, "partition", &partition));
    }
    for (size_t i = 0; i < json_array_size(partition); i++) {
        dpamp_status status = read_segment(json_array_get(partition, i), builder);
        if (status != DPAMP_OK) {
            dpi_locate_error("partition[%zu]", i);
            return status;
        }
    }
    return DPAMP_OK;
}

/* The list comes first, since "sigma" rescales it. */
static dpamp_status read_sigmas(const json_t *object, dpamp_builder *builder) {
    DPI_TRY(check_exclusive(object, "sigmas", "sigma_decay"));
    DPI_TRY(dpi_number_list_read(object, "sigmas", builder, dpamp_builder_set_sigmas));
    DPI_TRY(read_number(object, "sigma_decay", builder, dpamp_builder_set_sigma_decay));
    return read_number(object, "sigma", builder, dpamp_builder_set_sigma);
}

static dpamp_status read_settings(const json_t *object, dpamp_builder *builder, dpamp_plan **plan) {
    DPI_TRY(check_exclusive(object, "rate", "participations"));
    DPI_TRY(read_number(object, "rate", builder, dpamp_builder_set_rate));
    DPI_TRY(read_number(object, "participations", builder, dpamp_builder_set_participations));
    DPI_TRY(read_count(object, "epochs", builder, dpamp_builder_set_epochs));
    DPI_TRY(read_count(object, "records", builder, dpamp_builder_set_records));
    DPI_TRY(read_sigmas(object, builder));
    DPI_TRY(read_number(object, "clip_norm", builder, dpamp_builder_set_clip_norm));
    DPI_TRY(read_nested(object, "clipping", builder, dpi_clipping_read));
    DPI_TRY(read_divisor(object, builder));
    DPI_TRY(read_nested(object, "strategy", builder, read_strategy));
    DPI_TRY(read_count(object, "separation", builder, dpamp_builder_set_separation));
    DPI_TRY(read_release(object, builder));
    DPI_TRY(read_padding(object, builder));
    DPI_TRY(read_split(object, builder));
    DPI_TRY(dpi_people_read(object, builder));
    return dpamp_builder_build(builder, plan);
}

static dpamp_status read_guarantee(json_t *object, dpamp_plan *plan) {
    DPI_TRY(dpi_json_check_keys(
        object, (const char *const[]){"epsilon", "delta", "method", "checksum", NULL}));
    const char *method = NULL;
    DPI_TRY(dpi_json_number(object, "epsilon", &plan->guarantee.epsilon));
    DPI_TRY(dpi_json_number(object, "delta", &plan->guarantee.delta));
    DPI_TRY(dpi_json_string(object, "method", &method));
    DPI_TRY(dpamp_method_from_name(method, &plan->guarantee.method));
    DPI_TRY(dpi_guarantee_check(&plan->guarantee));
    uint8_t recorded[DPAMP_PLAN_HASH_BYTES];
    uint8_t expected[DPAMP_PLAN_HASH_BYTES];
    DPI_TRY(dpi_json_bytes(object, "checksum", recorded, sizeof recorded));
    dpi_plan_guarantee_checksum(plan, expected);
    if (memcmp(recorded, expected, sizeof expected) != 0) {
        return DPI_FAIL(DPAMP_INVALID, "guarantee",
                        "the plan was edited after it was calibrated, so its guarantee may no "
                        "longer hold: undo the edit, or delete \"guarantee\" and calibrate again");
    }
    return DPAMP_OK;
}

static dpamp_status start_builder(json_t *object, dpamp_builder **builder) {
    static const char *const keys[] = {"format",
                                       "version",
                                       "schedule",
                                       "steps",
                                       "epochs",
                                       "rate",
                                       "participations",
                                       "records",
                                       "sigma",
                                       "clip_norm",
                                       "divisor",
                                       "strategy",
                                       "dummies",
                                       "honest_parties",
                                       "max_batch",
                                       "observable_counts",
                                       "submodels",
                                       "dropout",
                                       "shared_fraction",
                                       "partition",
                                       "separation",
                                       "release",
                                       "sigmas",
                                       "sigma_decay",
                                       "clipping",
                                       "group_size",
                                       "examples_per_slot",
                                       "neighbours",
                                       "guarantee",
                                       "curve",
                                       NULL};
    DPI_TRY(dpi_json_check_format(object, DPI_PLAN_FORMAT, DPI_PLAN_VERSION));
    DPI_TRY(dpi_json_check_keys(object, keys));
    const char *schedule = NULL;
    uint64_t steps = 0;
    DPI_TRY(dpi_json_string(object, "schedule", &schedule));
    DPI_TRY(dpi_json_count(object, "steps", &steps));
    return dpamp_builder_create(schedule, steps, builder);
}

dpamp_status dpi_plan_from_object(json_t *object, dpamp_plan **plan) {
    dpamp_builder *builder = NULL;
    DPI_TRY(start_builder(object, &builder));
    dpamp_plan *built = NULL;
    dpamp_status status = read_settings(object, builder, &built);
    dpamp_builder_free(builder);
    DPI_TRY(status);
    json_t *guarantee = json_object_get(object, "guarantee");
    status = guarantee != NULL ? read_guarantee(guarantee, built) : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpi_locate_error("guarantee");
    } else {
        status = dpi_curve_read(object, built);
    }
    if (status != DPAMP_OK) {
        dpamp_plan_free(built);
        return status;
    }
    *plan = built;
    return DPAMP_OK;
}

dpamp_status dpamp_plan_from_json(const char *text, uint64_t size, dpamp_plan **plan) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    json_t *object = NULL;
    DPI_TRY(dpi_json_parse(text, size, &object));
    dpamp_status status = dpi_plan_from_object(object, plan);
    json_decref(object);
    return status;
}

dpamp_status dpamp_plan_load(const char *path, dpamp_plan **plan) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    json_t *object = NULL;
    DPI_TRY(dpi_json_load(path, &object));
    dpamp_status status = dpi_plan_from_object(object, plan);
    json_decref(object);
    if (status != DPAMP_OK) {
        dpi_locate_error("%s", path);
    }
    return status;
}
