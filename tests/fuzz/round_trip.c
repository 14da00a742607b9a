#include "fuzz/fuzz.h"
#include "io/json.h"
#include "ledger/accountant.h"
#include "montecarlo/tally.h"
#include "plan/plan.h"

#include <string.h>

/* A reader takes a checksum from the file, computes its own, and compares them. The linker sends
 * both steps through here, where the second can overwrite the first. */
static bool forgives;
static uint8_t *recorded;

typedef dpamp_status bytes_reader(const dpi_json *, const char *, uint8_t *, size_t);
typedef void plan_hasher(const dpamp_plan *, uint8_t *);
typedef void tally_hasher(const dpamp_tally *, bool, uint8_t *);
typedef void ledger_hasher(const dpamp_accountant *, uint8_t *);
ledger_hasher hash_ledger __asm__("__wrap_dpi_ledger_checksum");
ledger_hasher really_hash_ledger __asm__("__real_dpi_ledger_checksum");
bytes_reader read_bytes __asm__("__wrap_dpi_json_bytes");
bytes_reader really_read_bytes __asm__("__real_dpi_json_bytes");
plan_hasher hash_plan __asm__("__wrap_dpi_plan_guarantee_checksum");
plan_hasher really_hash_plan __asm__("__real_dpi_plan_guarantee_checksum");
tally_hasher hash_tally __asm__("__wrap_dpi_tally_checksum");
tally_hasher really_hash_tally __asm__("__real_dpi_tally_checksum");

dpamp_status read_bytes(const dpi_json *object, const char *key, uint8_t *bytes, size_t size) {
    dpamp_status status = really_read_bytes(object, key, bytes, size);
    recorded = forgives && status == DPAMP_OK && strcmp(key, "checksum") == 0 ? bytes : NULL;
    return status;
}

static void correct_recorded(const uint8_t *checksum, size_t size) {
    if (recorded != NULL) {
        memcpy(recorded, checksum, size);
    }
    recorded = NULL;
}

void hash_plan(const dpamp_plan *plan, uint8_t *checksum) {
    really_hash_plan(plan, checksum);
    correct_recorded(checksum, DPAMP_PLAN_HASH_BYTES);
}

void hash_tally(const dpamp_tally *tally, bool with_range, uint8_t *checksum) {
    really_hash_tally(tally, with_range, checksum);
    correct_recorded(checksum, DPI_TALLY_CHECKSUM_BYTES);
}

void hash_ledger(const dpamp_accountant *ledger, uint8_t *checksum) {
    really_hash_ledger(ledger, checksum);
    correct_recorded(checksum, DPI_LEDGER_CHECKSUM_BYTES);
}

void round_trip(const json_format *format, const uint8_t *data, size_t size) {
    void *first = NULL;
    forgives = true;
    dpamp_status status = format->read((const char *)data, size, &first);
    forgives = false;
    EXPECT(is_accepted(status) == (first != NULL));
    if (first == NULL) {
        return;
    }
    inputs_loaded++;
    void *again = NULL;
    char *text = NULL;
    char *text_again = NULL;
    EXPECT(format->write(first, &text) == DPAMP_OK);
    EXPECT(format->read(text, strlen(text), &again) == DPAMP_OK);
    EXPECT(format->write(again, &text_again) == DPAMP_OK);
    EXPECT(strcmp(text, text_again) == 0);
    format->compare(first, again);
    dpamp_buffer_free(text);
    dpamp_buffer_free(text_again);
    format->free(first);
    format->free(again);
}
