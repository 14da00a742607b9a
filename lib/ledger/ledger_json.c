/* The ledger's file format: see docs/reference/formats.md. */
#include "io/json.h"
#include "ledger/accountant.h"

#include <math.h>
#include <string.h>

#define FORMAT "dpamp-ledger"
#define VERSION 3

/* JSON has no number for the shape of the Poisson law. */
static const char infinity_text[] = "inf";

static const char *key_of(dpi_spender spender) {
    return spender.is_run ? "run" : "spender";
}

static dpamp_status write_entry(const dpi_entry *entry, json_t *entries) {
    const dpi_entry_type *type = dpi_entry_type_of(entry->kind);
    json_t *object = json_object();
    DPI_TRY(dpi_json_append(entries, object));
    DPI_TRY(dpi_json_put(object, "kind", json_string(type->name)));
    DPI_TRY(dpi_json_put(object, "count", json_integer((json_int_t)entry->count)));
    for (const dpi_entry_number *number = type->numbers; number->key != NULL; number++) {
        double value = dpi_entry_value(entry, number);
        DPI_TRY(dpi_json_put(object, number->key,
                             isinf(value) ? json_string(infinity_text) : json_real(value)));
    }
    if (type->has_steps) {
        DPI_TRY(dpi_json_put(object, "steps", json_integer((json_int_t)entry->steps)));
    }
    if (dpi_spender_is_named(entry->spender)) {
        DPI_TRY(dpi_json_put(object, key_of(entry->spender),
                             dpi_json_from_bytes(entry->spender.id, sizeof entry->spender.id)));
    }
    if (entry->plan == NULL) {
        return DPAMP_OK;
    }
    json_t *plan = NULL;
    DPI_TRY(dpi_plan_to_object(entry->plan, &plan));
    return dpi_json_put(object, "plan", plan);
}

static dpamp_status write_ledger(const dpamp_accountant *accountant, json_t *document) {
    DPI_TRY(dpi_relation_put(document, accountant->relation));
    json_t *entries = json_array();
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
    json_t *document = dpi_json_start(FORMAT, VERSION);
    dpamp_status status = write_ledger(accountant, document);
    if (status == DPAMP_OK) {
        status = dpi_json_print_large(document, text);
    }
    json_decref(document);
    return status;
}

static dpamp_status read_kind(const json_t *object, dpi_entry_kind *kind) {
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

static dpamp_status check_keys(json_t *object, const dpi_entry_type *type, dpi_spender spender) {
    const char *keys[8] = {"kind", "count", key_of(spender)};
    const char **next = keys + 3;
    for (const dpi_entry_number *number = type->numbers; number->key != NULL; number++) {
        *next++ = number->key;
    }
    if (type->has_steps) {
        *next++ = "steps";
    }
    *next = type->runs_pld != NULL ? "plan" : NULL;
    return dpi_json_check_keys(object, keys);
}

static dpamp_status read_entry(json_t *object, dpi_entry *entry) {
    DPI_TRY(read_kind(object, &entry->kind));
    const dpi_entry_type *type = dpi_entry_type_of(entry->kind);
    dpi_spender *spender = &entry->spender;
    spender->is_run = type->has_steps && dpi_json_has(object, "run");
    DPI_TRY(check_keys(object, type, *spender));
    if (dpi_json_has(object, key_of(*spender))) {
        DPI_TRY(dpi_json_bytes(object, key_of(*spender), spender->id, sizeof spender->id));
    }
    DPI_TRY(dpi_json_count(object, "count", &entry->count));
    for (const dpi_entry_number *number = type->numbers; number->key != NULL; number++) {
        DPI_TRY(read_number(object, number->key, (double *)((char *)entry + number->offset)));
    }
    if (type->runs_pld != NULL) {
        DPI_TRY(read_plan(object, entry));
        entry->steps = dpamp_plan_steps(entry->plan);
    }
    return type->has_steps ? dpi_json_count(object, "steps", &entry->steps) : DPAMP_OK;
}

static dpamp_status read_relation(const json_t *document, dpamp_accountant *accountant) {
    json_t *relation = json_object_get(document, "relation");
    dpamp_status status = relation != NULL ? dpi_relation_read(relation, accountant) : DPAMP_OK;
    if (status != DPAMP_OK) {
        dpi_locate_error("relation");
    }
    return status;
}

/* Entries that name no spender are given one that depends on the whole ledger. Then they are the
 * same entries whenever this ledger is read, and never the same as another ledger's. */
static dpamp_status check_and_attribute(const json_t *document, dpamp_accountant *accountant) {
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

static dpamp_status read_entries(json_t *document, dpamp_accountant *accountant) {
    json_t *entries = NULL;
    DPI_TRY(dpi_json_check_format(document, FORMAT, VERSION));
    DPI_TRY(dpi_json_check_keys(
        document, (const char *[]){"format", "version", "relation", "entries", "checksum", NULL}));
    DPI_TRY(read_relation(document, accountant));
    DPI_TRY(dpi_json_array(document, "entries", &entries));
    for (size_t i = 0; i < json_array_size(entries); i++) {
        dpi_entry entry = {0};
        dpamp_status status = read_entry(json_array_get(entries, i), &entry);
        if (status == DPAMP_OK) {
            status = dpi_ledger_record(accountant, &entry);
        }
        dpamp_plan_free(entry.plan);
        if (status != DPAMP_OK) {
            dpi_locate_error("entries[%zu]", i);
            return status;
        }
    }
    return check_and_attribute(document, accountant);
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
