/* The tally's file format, which docs/internals/monte-carlo.md describes. */
#include "io/json.h"
#include "ledger/query.h"
#include "montecarlo/tally.h"

#include <endian.h>
#include <math.h>
#include <string.h>

static const char FORMAT[] = "dpamp-tally";
static const char *const DIRECTIONS[] = {"remove", "add"};
static const char *const ROUTES[] = {"range", "bets", "tails"};

static dpamp_status write_part(dpi_json *document, const dpamp_tally *tally, int direction) {
    const dpi_tally_part *part = &tally->parts[direction];
    dpi_json *object = dpi_json_new_object();
    DPI_TRY(dpi_json_put(document, DIRECTIONS[direction], object));
    DPI_TRY(dpi_json_put(object, "route", dpi_json_from_string(ROUTES[part->route])));
    DPI_TRY(dpi_json_put(object, "order", dpi_json_from_number(part->order)));
    DPI_TRY(dpi_json_put(object, "range", dpi_json_from_number(part->range)));
    DPI_TRY(dpi_json_put(object, "samples", dpi_json_from_count(part->samples)));
    dpi_json *bets = dpi_json_new_array();
    DPI_TRY(dpi_json_put(object, "bets", bets));
    for (int bet = 0; bet < DPI_BETS; bet++) {
        DPI_TRY(dpi_json_append(bets, dpi_json_from_number(tally->sums[direction].bets[bet])));
    }
    dpi_json *tails = dpi_json_new_array();
    DPI_TRY(dpi_json_put(object, "tails", tails));
    for (int i = 0; i < DPI_TAILS; i++) {
        DPI_TRY(dpi_json_append(tails, dpi_json_from_count(tally->sums[direction].tails[i])));
    }
    return DPAMP_OK;
}

static dpamp_status write_tally(dpi_json *document, const dpamp_tally *tally) {
    dpi_json *plan = NULL;
    uint8_t checksum[DPI_TALLY_CHECKSUM_BYTES];
    dpi_tally_checksum(tally, true, checksum);
    DPI_TRY(dpi_plan_to_object(tally->plan, &plan));
    DPI_TRY(dpi_json_put(document, "plan", plan));
    DPI_TRY(dpi_json_put(document, "epsilon", dpi_json_from_number(tally->epsilon)));
    DPI_TRY(dpi_json_put(document, "delta", dpi_json_from_number(tally->delta)));
    DPI_TRY(dpi_json_put(document, "key",
                         dpi_json_from_bytes(tally->key.bytes, sizeof tally->key.bytes)));
    DPI_TRY(dpi_json_put(document, "pilot_samples", dpi_json_from_count(tally->pilot_samples)));
    DPI_TRY(dpi_json_put(document, "first", dpi_json_from_count(tally->first)));
    DPI_TRY(dpi_json_put(document, "count", dpi_json_from_count(tally->count)));
    DPI_TRY(write_part(document, tally, DPAMP_DIRECTION_REMOVE));
    DPI_TRY(write_part(document, tally, DPAMP_DIRECTION_ADD));
    return dpi_json_put(document, "checksum", dpi_json_from_bytes(checksum, sizeof checksum));
}

dpamp_status dpamp_tally_to_json(const dpamp_tally *tally, char **text) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(tally);
    DPI_REQUIRE(text);
    DPI_TRY(dpi_tally_check_writable(tally));
    dpi_json *document = dpi_json_start(FORMAT, DPI_TALLY_VERSION);
    dpamp_status status = write_tally(document, tally);
    status = status == DPAMP_OK ? dpi_json_print(document, text) : status;
    dpi_json_free(document);
    return status;
}

dpamp_status dpamp_tally_save(const dpamp_tally *tally, const char *path) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(tally);
    DPI_REQUIRE(path);
    DPI_TRY(dpi_tally_check_writable(tally));
    dpi_json *document = dpi_json_start(FORMAT, DPI_TALLY_VERSION);
    dpamp_status status = write_tally(document, tally);
    status = status == DPAMP_OK ? dpi_json_save(document, path) : status;
    dpi_json_free(document);
    return status;
}

static dpamp_status read_limited(const dpi_json *object, const char *key, uint64_t least,
                                 uint64_t most, uint64_t *count) {
    DPI_TRY(dpi_json_count(object, key, count));
    return dpi_check_range(key, (double)*count, (double)least, (double)most);
}

static dpamp_status read_array(const dpi_json *object, const char *key, size_t size,
                               dpi_json **array) {
    DPI_TRY(dpi_json_array(object, key, array));
    if (dpi_json_length(*array) != size) {
        return DPI_FAIL(DPAMP_INVALID, key, "%s has %zu entries, but must have %zu", key,
                        dpi_json_length(*array), size);
    }
    return DPAMP_OK;
}

static dpamp_status read_sums(const dpi_json *object, dpi_sums *sums) {
    dpi_json *array = NULL;
    DPI_TRY(read_array(object, "bets", DPI_BETS, &array));
    for (size_t bet = 0; bet < DPI_BETS; bet++) {
        DPI_TRY(dpi_json_as_number(dpi_json_element(array, bet), "bets", &sums->bets[bet]));
        DPI_TRY(dpi_check_range("bets", sums->bets[bet], -4 * (double)DPI_MAX_SAMPLES, 0));
    }
    DPI_TRY(read_array(object, "tails", DPI_TAILS, &array));
    for (size_t i = 0; i < DPI_TAILS; i++) {
        DPI_TRY(dpi_json_as_count(dpi_json_element(array, i), "tails", &sums->tails[i]));
        DPI_TRY(dpi_check_count("tails", sums->tails[i], 0,
                                i > 0 ? sums->tails[i - 1] : DPI_MAX_SAMPLES));
    }
    return DPAMP_OK;
}

static dpamp_status read_route(const dpi_json *object, int direction, dpi_tally_part *part) {
    const char *name = NULL;
    DPI_TRY(dpi_json_string(object, "route", &name));
    bool has_concave_tails = direction == DPAMP_DIRECTION_ADD && part->order == 0;
    for (int route = 0; route <= (has_concave_tails ? DPI_ROUTE_TAILS : DPI_ROUTE_BETS); route++) {
        if (strcmp(name, ROUTES[route]) == 0) {
            part->route = (dpi_route)route;
            return DPAMP_OK;
        }
    }
    return DPI_FAIL(DPAMP_INVALID, "route",
                    "route must be range, bets or, for plain samples of the add direction, tails");
}

static dpamp_status read_part(dpi_json *object, int direction, dpamp_tally *tally) {
    static const char *const keys[] = {"route", "order", "range", "samples", "bets", "tails", NULL};
    dpi_tally_part *part = &tally->parts[direction];
    DPI_TRY(dpi_json_check_keys(object, keys));
    DPI_TRY(dpi_json_number(object, "order", &part->order));
    if (part->order < 0 ||
        (direction == DPAMP_DIRECTION_REMOVE && part->order != floor(part->order))) {
        return DPI_FAIL(
            DPAMP_INVALID, "order",
            "order is %g, but must not be negative, nor a fraction in the remove direction",
            part->order);
    }
    DPI_TRY(dpi_json_number(object, "range", &part->range));
    DPI_TRY(dpi_check_open_range("range", part->range, 0, INFINITY));
    DPI_TRY(read_route(object, direction, part));
    uint64_t is_sampled = part->route != DPI_ROUTE_RANGE;
    DPI_TRY(
        read_limited(object, "samples", is_sampled, is_sampled * DPI_MAX_SAMPLES, &part->samples));
    return read_sums(object, &tally->sums[direction]);
}

static dpamp_status located(dpamp_status status, const char *place) {
    if (status != DPAMP_OK) {
        dpi_locate_error("%s", place);
    }
    return status;
}

static dpamp_status read_key(const dpi_json *document, dpamp_tally *tally) {
    if (tally->version == 1) {
        DPI_TRY(dpi_json_bytes(document, "seed", (uint8_t *)&tally->seed, sizeof tally->seed));
        tally->seed = be64toh(tally->seed);
        return DPAMP_OK;
    }
    uint8_t bytes[DPAMP_KEY_BYTES];
    DPI_TRY(dpi_json_bytes(document, "key", bytes, sizeof bytes));
    return dpi_key_from_bytes(bytes, &tally->key);
}

static dpamp_status read_job(dpi_json *document, dpamp_tally *tally) {
    DPI_TRY(located(dpi_plan_from_object(dpi_json_member(document, "plan"), &tally->plan), "plan"));
    if (tally->plan->sigma == 0) {
        return DPI_FAIL(DPAMP_INVALID, "sigma", "plan: sigma is missing");
    }
    DPI_TRY(dpi_json_number(document, "epsilon", &tally->epsilon));
    DPI_TRY(dpi_json_number(document, "delta", &tally->delta));
    DPI_TRY(dpi_check_budget(tally->epsilon, tally->delta));
    DPI_TRY(read_key(document, tally));
    DPI_TRY(read_limited(document, "pilot_samples", 0, DPI_MAX_SAMPLES, &tally->pilot_samples));
    for (int direction = 0; direction < 2; direction++) {
        const char *key = DIRECTIONS[direction];
        DPI_TRY(located(read_part(dpi_json_member(document, key), direction, tally), key));
    }
    return DPAMP_OK;
}

static dpamp_status read_range(const dpi_json *document, dpamp_tally *tally) {
    uint64_t total = dpamp_tally_job_samples(tally);
    DPI_TRY(read_limited(document, "first", 0, total, &tally->first));
    DPI_TRY(read_limited(document, "count", 0, total - tally->first, &tally->count));
    for (int index = 0; index < 2; index++) {
        dpamp_direction direction = (dpamp_direction)index;
        dpi_sums *sums = &tally->sums[direction];
        sums->samples = dpi_tally_share(tally, direction, tally->first + tally->count) -
                        dpi_tally_share(tally, direction, tally->first);
        DPI_TRY(dpi_check_range("tails", (double)sums->tails[0], 0, (double)sums->samples));
    }
    return DPAMP_OK;
}

static dpamp_status read_tally(dpi_json *document, dpamp_tally *tally) {
    DPI_TRY(dpi_json_check_format(document, FORMAT, DPI_TALLY_VERSION));
    DPI_TRY(dpi_json_count(document, "version", &tally->version));
    const char *const keys[] = {"format",
                                "version",
                                "plan",
                                "epsilon",
                                "delta",
                                tally->version == 1 ? "seed" : "key",
                                "pilot_samples",
                                "first",
                                "count",
                                "remove",
                                "add",
                                "checksum",
                                NULL};
    DPI_TRY(dpi_json_check_keys(document, keys));
    DPI_TRY(read_job(document, tally));
    DPI_TRY(read_range(document, tally));
    uint8_t checksums[2][DPI_TALLY_CHECKSUM_BYTES];
    DPI_TRY(dpi_json_bytes(document, "checksum", checksums[0], sizeof checksums[0]));
    dpi_tally_checksum(tally, true, checksums[1]);
    if (memcmp(checksums[0], checksums[1], sizeof checksums[0]) != 0) {
        return DPI_FAIL(DPAMP_INVALID, "checksum",
                        "checksum does not match: the tally was edited or damaged");
    }
    return DPAMP_OK;
}

/* Frees the document. */
static dpamp_status from_document(dpi_json *document, dpamp_tally **tally) {
    dpamp_tally local = {0};
    dpamp_status status = read_tally(document, &local);
    dpi_json_free(document);
    if (status != DPAMP_OK) {
        dpamp_plan_free(local.plan);
        return status;
    }
    return dpi_tally_adopt(&local, tally);
}

dpamp_status dpamp_tally_from_json(const char *text, uint64_t size, dpamp_tally **tally) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(text);
    DPI_REQUIRE(tally);
    dpi_json *document = NULL;
    DPI_TRY(dpi_json_parse(text, size, &document));
    return from_document(document, tally);
}

dpamp_status dpamp_tally_load(const char *path, dpamp_tally **tally) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(path);
    DPI_REQUIRE(tally);
    dpi_json *document = NULL;
    DPI_TRY(dpi_json_load(path, &document));
    return located(from_document(document, tally), path);
}
