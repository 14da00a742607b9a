/* The ledger's file format: see docs/reference/formats.md. */
#include "base/memory.h"
#include "io/file.h"
#include "io/json.h"
#include "ledger/accountant.h"

#include <math.h>
#include <string.h>

#define FORMAT "dpamp-ledger"
#define VERSION 2
#define MOST_NUMBERS 2

/* Where an entry holds a number. */
#define AT(member) offsetof(dpi_entry, member)

static const struct {
    const char *name;
    int version;                  /* the first that has the kind */
    size_t numbers[MOST_NUMBERS]; /* 0 past the last */
    const char *keys[6];          /* those of the numbers come first */
} kinds[] = {
    [DPI_ENTRY_PLAN] = {"plan", 1, {0}, {"steps", "plan", "kind", "count"}},
    [DPI_ENTRY_GAUSSIAN] = {"gaussian", 1, {AT(scale)}, {"sigma", "kind", "count"}},
    [DPI_ENTRY_LAPLACE] = {"laplace", 1, {AT(scale)}, {"scale", "kind", "count"}},
    [DPI_ENTRY_GUARANTEE] = {"guarantee",
                             1,
                             {AT(epsilon), AT(delta)},
                             {"epsilon", "delta", "kind", "count"}},
    [DPI_ENTRY_ZCDP] = {"zcdp", 2, {AT(rho)}, {"rho", "kind", "count"}},
    [DPI_ENTRY_DISCRETE_GAUSSIAN] = {"discrete-gaussian",
                                     2,
                                     {AT(scale), AT(sensitivity)},
                                     {"sigma", "sensitivity", "kind", "count"}},
    [DPI_ENTRY_SAMPLED_LAPLACE] = {"sampled-laplace",
                                   2,
                                   {AT(scale), AT(rate)},
                                   {"scale", "rate", "kind", "count"}},
    [DPI_ENTRY_BEST_OF] = {"best-of",
                           2,
                           {AT(mean_runs), AT(shape)},
                           {"mean", "shape", "plan", "kind", "count"}},
};

/* JSON has no number for the shape of the Poisson law. */
static const char infinity_text[] = "inf";

static dpamp_status write_entry(const dpi_entry *entry, json_t *entries) {
    json_t *object = json_object();
    DPI_TRY(dpi_json_append(entries, object));
    DPI_TRY(dpi_json_put(object, "kind", json_string(kinds[entry->kind].name)));
    DPI_TRY(dpi_json_put(object, "count", json_integer((json_int_t)entry->count)));
    for (int i = 0; i < MOST_NUMBERS && kinds[entry->kind].numbers[i] > 0; i++) {
        double number = *(const double *)((const char *)entry + kinds[entry->kind].numbers[i]);
        DPI_TRY(dpi_json_put(object, kinds[entry->kind].keys[i],
                             isinf(number) ? json_string(infinity_text) : json_real(number)));
    }
    if (entry->kind == DPI_ENTRY_PLAN) {
        DPI_TRY(dpi_json_put(object, "steps", json_integer((json_int_t)entry->steps)));
    }
    if (entry->plan == NULL) {
        return DPAMP_OK;
    }
    json_t *plan = NULL;
    DPI_TRY(dpi_plan_to_object(entry->plan, &plan));
    return dpi_json_put(object, "plan", plan);
}

/* The earliest that holds the ledger, so that an earlier release can read it. */
static int version_of(const dpamp_accountant *accountant) {
    int version = dpi_relation_is_default(accountant->relation) ? 1 : 2;
    for (uint64_t i = 0; i < accountant->entry_count; i++) {
        int needed = kinds[accountant->entries[i].kind].version;
        version = needed > version ? needed : version;
    }
    return version;
}

static dpamp_status write_ledger(const dpamp_accountant *accountant, json_t *document) {
    DPI_TRY(dpi_relation_put(document, accountant->relation));
    json_t *entries = json_array();
    DPI_TRY(dpi_json_put(document, "entries", entries));
    for (uint64_t i = 0; i < accountant->entry_count; i++) {
        DPI_TRY(write_entry(&accountant->entries[i], entries));
    }
    return DPAMP_OK;
}

dpamp_status dpamp_accountant_to_json(const dpamp_accountant *accountant, char **text) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(accountant);
    DPI_REQUIRE(text);
    json_t *document = dpi_json_start(FORMAT, version_of(accountant));
    dpamp_status status = write_ledger(accountant, document);
    if (status == DPAMP_OK) {
        status = dpi_json_print_large(document, text);
    }
    json_decref(document);
    return status;
}

dpamp_status dpamp_accountant_save(const dpamp_accountant *accountant, const char *path) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(path);
    char *text = NULL;
    DPI_TRY(dpamp_accountant_to_json(accountant, &text));
    dpamp_status status = dpi_file_save_text(path, text);
    dpi_free(text);
    return status;
}

static dpamp_status read_kind(const json_t *object, dpi_entry_kind *kind) {
    const char *name = NULL;
    DPI_TRY(dpi_json_string(object, "kind", &name));
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(name, kinds[i].name) == 0) {
            *kind = (dpi_entry_kind)i;
            return DPAMP_OK;
        }
    }
    return DPI_FAIL(DPAMP_INVALID, "kind",
                    "kind is \"%.40s\", but must be plan, gaussian, laplace, guarantee, zcdp, "
                    "discrete-gaussian, sampled-laplace or best-of",
                    name);
}

static dpamp_status read_number(const json_t *object, const char *key, double *number) {
    const char *text = json_string_value(json_object_get(object, key));
    if (text != NULL && strcmp(text, infinity_text) == 0) {
        *number = INFINITY;
        return DPAMP_OK;
    }
    return dpi_json_number(object, key, number);
}

static dpamp_status read_plan(const json_t *object, dpi_entry *entry) {
    if (!dpi_json_has(object, "plan")) {
        return DPI_FAIL(DPAMP_INVALID, "plan", "plan is missing");
    }
    return dpi_plan_from_object(json_object_get(object, "plan"), &entry->plan);
}

static dpamp_status read_entry(json_t *object, dpi_entry *entry) {
    DPI_TRY(read_kind(object, &entry->kind));
    DPI_TRY(dpi_json_check_keys(object, kinds[entry->kind].keys));
    DPI_TRY(dpi_json_count(object, "count", &entry->count));
    for (int i = 0; i < MOST_NUMBERS && kinds[entry->kind].numbers[i] > 0; i++) {
        DPI_TRY(read_number(object, kinds[entry->kind].keys[i],
                            (double *)((char *)entry + kinds[entry->kind].numbers[i])));
    }
    if (entry->kind == DPI_ENTRY_PLAN) {
        DPI_TRY(dpi_json_count(object, "steps", &entry->steps));
        return read_plan(object, entry);
    }
    if (entry->kind == DPI_ENTRY_BEST_OF) {
        DPI_TRY(read_plan(object, entry));
        entry->steps = dpamp_plan_steps(entry->plan);
    }
    return DPAMP_OK;
}

static dpamp_status read_relation(const json_t *document, dpamp_accountant *accountant) {
    json_t *relation = json_object_get(document, "relation");
    dpamp_status status = relation != NULL ? dpi_relation_read(relation, accountant) : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpi_locate_error("relation");
    }
    return status;
}

static dpamp_status read_entries(json_t *document, dpamp_accountant *accountant) {
    json_t *entries = NULL;
    DPI_TRY(dpi_json_check_format(document, FORMAT, VERSION));
    DPI_TRY(dpi_json_check_keys(
        document, (const char *[]){"format", "version", "relation", "entries", NULL}));
    DPI_TRY(read_relation(document, accountant));
    DPI_TRY(dpi_json_array(document, "entries", &entries));
    for (size_t i = 0; i < json_array_size(entries); i++) {
        dpi_entry entry = {0};
        dpamp_status status = read_entry(json_array_get(entries, i), &entry);
        if (status == DPAMP_OK) {
            status = dpi_accountant_record(accountant, &entry);
        }
        dpamp_plan_free(entry.plan);
        if (status != DPAMP_OK) {
            dpi_locate_error("entries[%zu]", i);
            return status;
        }
    }
    return DPAMP_OK;
}

/* Takes over the document. */
static dpamp_status read_ledger(const dpamp_context *context, json_t *document,
                                dpamp_accountant **accountant) {
    dpamp_accountant *created = NULL;
    dpamp_status status = dpamp_accountant_create(context, &created);
    if (status == DPAMP_OK) {
        status = read_entries(document, created);
    }
    json_decref(document);
    if (status != DPAMP_OK) {
        dpamp_accountant_free(created);
        return status;
    }
    *accountant = created;
    return DPAMP_OK;
}

dpamp_status dpamp_accountant_from_json(const dpamp_context *context, const char *text,
                                        uint64_t size, dpamp_accountant **accountant) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(text);
    DPI_REQUIRE(accountant);
    json_t *document = NULL;
    DPI_TRY(dpi_json_parse_large(text, size, &document));
    return read_ledger(context, document, accountant);
}

dpamp_status dpamp_accountant_load(const dpamp_context *context, const char *path,
                                   dpamp_accountant **accountant) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(path);
    DPI_REQUIRE(accountant);
    json_t *document = NULL;
    DPI_TRY(dpi_json_load_large(path, &document));
    dpamp_status status = read_ledger(context, document, accountant);
    if (status != DPAMP_OK) {
        dpi_locate_error("%s", path);
    }
    return status;
}
