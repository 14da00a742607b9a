/* The ledger's file format: see docs/reference/formats.md. */
#include "io/json.h"
#include "ledger/accountant.h"

#include <math.h>
#include <string.h>

#define FORMAT "dpamp-ledger"
#define VERSION 3
#define FROM_INDICES "classes_from_indices"

/* JSON has no number for the shape of the Poisson law. */
static const char infinity_text[] = "inf";

static const char *key_of(dpi_spender spender) {
    return spender.is_run ? "run" : "spender";
}

static dpamp_status write_entry(const dpi_entry *entry, dpi_json *entries) {
    const dpi_entry_type *type = dpi_entry_type_of(entry->kind);
    dpi_json *object = dpi_json_new_object();
    DPI_TRY(dpi_json_append(entries, object));
    DPI_TRY(dpi_json_put(object, "kind", dpi_json_from_string(type->name)));
    DPI_TRY(dpi_json_put(object, "count", dpi_json_from_count(entry->count)));
    for (const dpi_entry_number *number = type->numbers; number->key != NULL; number++) {
        double value = dpi_entry_value(entry, number);
        DPI_TRY(dpi_json_put(object, number->key,
                             isinf(value) ? dpi_json_from_string(infinity_text)
                                          : dpi_json_from_number(value)));
    }
    if (type->has_steps) {
        DPI_TRY(dpi_json_put(object, "steps", dpi_json_from_count(entry->steps)));
    }
    if (dpi_spender_is_named(entry->spender)) {
        DPI_TRY(dpi_json_put(object, key_of(entry->spender),
                             dpi_json_from_bytes(entry->spender.id, sizeof entry->spender.id)));
    }
    if (dpi_is_later_attempt(entry)) {
        const dpi_attempt *attempt = &entry->attempt;
        DPI_TRY(
            dpi_json_put(object, "attempt", dpi_json_from_bytes(attempt->id, sizeof attempt->id)));
        DPI_TRY(dpi_json_put(object, "first_step", dpi_json_from_count(attempt->first_step)));
    }
    if (entry->plan == NULL) {
        return DPAMP_OK;
    }
    dpi_json *plan = NULL;
    DPI_TRY(dpi_plan_to_object(entry->plan, &plan));
    return dpi_json_put(object, "plan", plan);
}

static dpamp_status write_ledger(const dpamp_accountant *accountant, dpi_json *document) {
    DPI_TRY(dpi_relation_put(document, accountant->relation));
    if (accountant->has_classes_from_indices) {
        DPI_TRY(dpi_json_put(document, FROM_INDICES, dpi_json_from_bool(true)));
    }
    dpi_json *entries = dpi_json_new_array();
    DPI_TRY(dpi_json_put(document, "entries", entries));
    for (uint64_t i = 0; i < accountant->receipt_count; i++) {
        DPI_TRY(write_entry(&accountant->receipts[i], entries));
    }
    uint8_t checksum[DPI_LEDGER_CHECKSUM_BYTES];
    dpi_ledger_checksum(accountant, checksum);
    return dpi_json_put(document, "checksum", dpi_json_from_bytes(checksum, sizeof checksum));
}

dpamp_status dpamp_accountant_to_json(const dpamp_accountant *accountant, char **text) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(accountant);
    DPI_REQUIRE(text);
    dpi_json *document = dpi_json_start(FORMAT, VERSION);
    dpamp_status status = write_ledger(accountant, document);
    if (status == DPAMP_OK) {
        status = dpi_json_print_large(document, text);
    }
    dpi_json_free(document);
    return status;
}

static dpamp_status read_kind(const dpi_json *object, dpi_entry_kind *kind) {
    const char *name = NULL;
    DPI_TRY(dpi_json_string(object, "kind", &name));
    for (*kind = 0; *kind < DPI_ENTRY_KINDS; ++*kind) {
        if (strcmp(name, dpi_entry_type_of(*kind)->name) == 0) {
            return DPAMP_OK;
        }
    }
    dpi_set_error("kind", "kind is \"%.40s\", but must be one of", name);
    for (dpi_entry_kind each = 0; each < DPI_ENTRY_KINDS; each++) {
        dpi_set_error("kind", "%s%s %s", dpamp_error_message(), each > 0 ? "," : "",
                      dpi_entry_type_of(each)->name);
    }
    return DPAMP_INVALID;
}

static dpamp_status read_number(const dpi_json *object, const char *key, double *number) {
    const char *text = dpi_json_as_string(dpi_json_member(object, key));
    if (text != NULL && strcmp(text, infinity_text) == 0) {
        *number = INFINITY;
        return DPAMP_OK;
    }
    return dpi_json_number(object, key, number);
}

static dpamp_status read_plan(const dpi_json *object, dpi_entry *entry) {
    if (!dpi_json_has(object, "plan")) {
        return DPI_FAIL(DPAMP_INVALID, "plan", "plan is missing");
    }
    return dpi_plan_from_object(dpi_json_member(object, "plan"), &entry->plan);
}

static dpamp_status check_keys(dpi_json *object, const dpi_entry_type *type, dpi_spender spender) {
    const char *keys[10] = {"kind", "count", key_of(spender)};
    const char **next = keys + 3;
    for (const dpi_entry_number *number = type->numbers; number->key != NULL; number++) {
        *next++ = number->key;
    }
    if (type->has_steps) {
        *next++ = "steps";
    }
    if (spender.is_run && dpi_json_has(object, "attempt")) {
        *next++ = "attempt";
        *next++ = "first_step";
    }
    *next = type->has_plan ? "plan" : NULL;
    return dpi_json_check_keys(object, keys);
}

static dpamp_status read_entry(dpi_json *object, dpi_entry *entry) {
    DPI_TRY(read_kind(object, &entry->kind));
    const dpi_entry_type *type = dpi_entry_type_of(entry->kind);
    dpi_spender *spender = &entry->spender;
    spender->is_run = type->has_steps && dpi_json_has(object, "run");
    DPI_TRY(check_keys(object, type, *spender));
    if (dpi_json_has(object, key_of(*spender))) {
        DPI_TRY(dpi_json_bytes(object, key_of(*spender), spender->id, sizeof spender->id));
    }
    if (dpi_json_has(object, "attempt")) {
        DPI_TRY(dpi_json_bytes(object, "attempt", entry->attempt.id, sizeof entry->attempt.id));
        DPI_TRY(dpi_json_count(object, "first_step", &entry->attempt.first_step));
    }
    DPI_TRY(dpi_json_count(object, "count", &entry->count));
    for (const dpi_entry_number *number = type->numbers; number->key != NULL; number++) {
        DPI_TRY(read_number(object, number->key, (double *)((char *)entry + number->offset)));
    }
    if (type->has_plan) {
        DPI_TRY(read_plan(object, entry));
        entry->steps = dpamp_plan_steps(entry->plan);
    }
    return type->has_steps ? dpi_json_count(object, "steps", &entry->steps) : DPAMP_OK;
}

static dpamp_status read_relation(const dpi_json *document, dpamp_accountant *accountant) {
    dpi_json *relation = dpi_json_member(document, "relation");
    dpamp_status status = relation != NULL ? dpi_relation_read(relation, accountant) : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpi_locate_error("relation");
    }
    return status;
}

/* In versions 1 and 2, a run with no ids whose batches repeat took its classes from indices. */
static dpamp_status read_classes(const dpi_json *document, dpamp_accountant *accountant) {
    bool *from_indices = &accountant->has_classes_from_indices;
    if (dpi_json_has(document, FROM_INDICES)) {
        return dpi_json_bool(document, FROM_INDICES, from_indices);
    }
    uint64_t version = 0;
    DPI_TRY(dpi_json_count(document, "version", &version));
    for (uint64_t i = 0; version < 3 && i < accountant->entry_count; i++) {
        const dpamp_plan *plan = accountant->entries[i].plan;
        *from_indices |=
            plan != NULL && plan->schedule->period != NULL && dpi_plan_classes(plan) > 1;
    }
    return DPAMP_OK;
}

/* Entries that name no spender are given one that depends on the whole ledger. Then they are the
 * same entries whenever this ledger is read, and never the same as another ledger's. */
static dpamp_status check_and_attribute(const dpi_json *document, dpamp_accountant *accountant) {
    uint8_t recorded[DPI_LEDGER_CHECKSUM_BYTES];
    uint8_t found[DPI_LEDGER_CHECKSUM_BYTES];
    const bool has_checksum = dpi_json_has(document, "checksum");
    if (has_checksum) {
        DPI_TRY(dpi_json_bytes(document, "checksum", recorded, sizeof recorded));
    }
    dpi_ledger_checksum(accountant, found);
    if (has_checksum && memcmp(recorded, found, sizeof found) != 0) {
        return DPI_FAIL(DPAMP_INVALID, "checksum",
                        "checksum does not match: the ledger was edited or damaged; if the edit "
                        "was meant, delete the checksum too");
    }
    dpi_spender unnamed = {0};
    memcpy(unnamed.id, found, sizeof unnamed.id);
    dpi_ledger_attribute(accountant, unnamed);
    return DPAMP_OK;
}

static dpamp_status read_entries(dpi_json *document, dpamp_accountant *accountant) {
    dpi_json *entries = NULL;
    DPI_TRY(dpi_json_check_format(document, FORMAT, VERSION));
    DPI_TRY(
        dpi_json_check_keys(document, (const char *[]){"format", "version", "relation",
                                                       FROM_INDICES, "entries", "checksum", NULL}));
    DPI_TRY(read_relation(document, accountant));
    DPI_TRY(dpi_json_array(document, "entries", &entries));
    for (size_t i = 0; i < dpi_json_length(entries); i++) {
        dpi_entry entry = {0};
        dpamp_status status = read_entry(dpi_json_element(entries, i), &entry);
        if (status == DPAMP_OK) {
            status = dpi_ledger_record(accountant, &entry);
        }
        dpamp_plan_free(entry.plan);
        if (status != DPAMP_OK) {
            dpi_locate_error("entries[%zu]", i);
            return status;
        }
    }
    DPI_TRY(dpi_ledger_count_runs(accountant, 0));
    DPI_TRY(read_classes(document, accountant));
    return check_and_attribute(document, accountant);
}

/* Takes over the document. */
static dpamp_status read_ledger(const dpamp_context *context, dpi_json *document,
                                dpamp_accountant **accountant) {
    dpamp_accountant *created = NULL;
    dpamp_status status = dpamp_accountant_create(context, &created);
    if (status == DPAMP_OK) {
        status = read_entries(document, created);
    }
    dpi_json_free(document);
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
    dpi_json *document = NULL;
    DPI_TRY(dpi_json_parse_large(text, size, &document));
    return read_ledger(context, document, accountant);
}

dpamp_status dpamp_accountant_load(const dpamp_context *context, const char *path,
                                   dpamp_accountant **accountant) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(path);
    DPI_REQUIRE(accountant);
    dpi_json *document = NULL;
    DPI_TRY(dpi_json_load_large(path, &document));
    dpamp_status status = read_ledger(context, document, accountant);
    if (status != DPAMP_OK) {
        dpi_locate_error("%s", path);
    }
    return status;
}
