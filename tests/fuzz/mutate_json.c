/* json-c is not instrumented, so libFuzzer gets no hint of how to keep the syntax whole. */
#include "fuzz/fuzz.h"
#include "io/json.h"

#include <json.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Values at and beside the edges of what the formats allow. */
static const char VALUES[] =
    "[0, 1, 2, 3, 4, 7, 16, 100, -1, -0.0, 0.5, 1.0, 0.25, 1e-3, 1e-5, 1e-100, 1e-300, 5e-324,"
    " 0.9999999999999999, 1.0000000000000002, 16384, 1e6, 1e9, 1000000001, 1e12, 1e13, 1e300,"
    " 1.7976931348623157e308, 2147483648, 4294967296, 9007199254740993, 9223372036854775807,"
    " true, false, null, [], {}, \"\", \"shared\", \"padded-count\", \"batch-size\", \"negbin\","
    " \"pld\", \"auto\", \"rdp\", \"monte-carlo\", \"range\", \"bets\", \"tails\", \"plan\","
    " \"inf\", \"person\", \"record\", \"replace\", \"add-or-remove\", \"zcdp\", \"best-of\"]";

/* Each group of a plan's optional settings. */
static const char SETTINGS[] =
    "[{\"rate\": 0.25}, {\"participations\": 2}, {\"epochs\": 2}, {\"records\": 30},"
    " {\"sigma\": 2}, {\"clip_norm\": 0.5}, {\"divisor\": 4}, {\"divisor\": \"padded-count\"},"
    " {\"strategy\": {\"kind\": \"toeplitz\", \"coefficients\": [2, 1]}},"
    " {\"dummies\": {\"law\": \"poisson\", \"mean\": 2}}, {\"honest_parties\": 2},"
    " {\"dummies\": {\"law\": \"negbin\", \"mean\": 2, \"shape\": 3}}, {\"max_batch\": 5},"
    " {\"observable_counts\": true}, {\"submodels\": 2, \"partition\": [[3, 0], [3, 1]]},"
    " {\"dropout\": {\"units\": 2, \"keep_probability\": 0.5}}, {\"shared_fraction\": 0.5},"
    " {\"strategy\": {\"kind\": \"taps\", \"taps\": [[1, 0.5], [3, -0.25]]}},"
    " {\"strategy\": {\"kind\": \"buffers\", \"buffers\": [[0.5, 0.25], [1, 0.1]]}},"
    " {\"separation\": 2}, {\"release\": \"exact\"}, {\"release\": \"float\"},"
    " {\"participations\": 1.5}, {\"sigma_decay\": 0.9}, {\"steps\": 3, \"sigmas\": [3, 1, 2]},"
    " {\"clipping\": {\"weights\": [1, 2], \"stability\": 0.01, \"scales\": [1, 0.5]}},"
    " {\"parties\": 3, \"honest_parties\": 2},"
    " {\"group_size\": 3}, {\"examples_per_slot\": 2}, {\"neighbours\": \"replace\"},"
    " {\"clipping\": {\"quantile\": 0.5, \"rate\": 0.2, \"vote_share\": 0.01}}]";

static size_t below(unsigned *seed, size_t bound) {
    return bound > 0 ? (size_t)rand_r(seed) % bound : 0;
}

static dpi_json *one_of(const char *list, unsigned *seed) {
    dpi_json *all = json_tokener_parse(list);
    dpi_json *chosen = json_object_get(dpi_json_element(all, below(seed, dpi_json_length(all))));
    dpi_json_free(all);
    return chosen;
}

static dpi_json *changed(const dpi_json *value, unsigned *seed) {
    double number = json_object_get_double(value);
    const double near[] = {number + 1, number - 1, number * 2, number / 2, nextafter(number, 0)};
    const char *schedule = dpamp_schedule_name(below(seed, 16));
    if (dpi_json_as_string(value) != NULL && schedule != NULL) {
        return dpi_json_from_string(schedule);
    }
    if (dpi_json_is_number(value) && below(seed, 2) == 0) {
        return dpi_json_from_number(near[below(seed, sizeof near / sizeof *near)]);
    }
    return one_of(VALUES, seed);
}

static void edit(dpi_json *node, unsigned *seed);

static size_t members_of(const dpi_json *value) {
    return dpi_json_is_object(value) ? (size_t)json_object_object_length(value) : 0;
}

static bool goes_into(const dpi_json *value, unsigned *seed) {
    return dpi_json_length(value) + members_of(value) > 0 && below(seed, 8) > 0;
}

static void edit_array(dpi_json *array, unsigned *seed) {
    size_t index = below(seed, dpi_json_length(array));
    dpi_json *value = dpi_json_element(array, index);
    size_t choice = below(seed, 8);
    if (choice == 0) {
        json_object_array_del_idx(array, index, 1);
    } else if (choice == 1) {
        json_object_array_add(array, json_object_get(value));
    } else if (goes_into(value, seed)) {
        edit(value, seed);
    } else {
        json_object_array_put_idx(array, index, changed(value, seed));
    }
}

static void add_settings(dpi_json *plan, unsigned *seed) {
    dpi_json *settings = one_of(SETTINGS, seed);
    for (struct lh_entry *at = json_object_get_object(settings)->head; at != NULL; at = at->next) {
        json_object_object_add(plan, lh_entry_k(at), json_object_get(lh_entry_v(at)));
    }
    dpi_json_free(settings);
}

static void edit_object(dpi_json *object, unsigned *seed) {
    struct lh_entry *member = json_object_get_object(object)->head;
    for (size_t skip = below(seed, members_of(object)); skip > 0; skip--) {
        member = member->next;
    }
    dpi_json *value = lh_entry_v(member);
    size_t choice = below(seed, 8);
    if (choice == 0) {
        json_object_object_del(object, lh_entry_k(member));
    } else if (choice < 3 && dpi_json_has(object, "schedule")) {
        add_settings(object, seed);
    } else if (goes_into(value, seed)) {
        edit(value, seed);
    } else {
        json_object_object_add(object, lh_entry_k(member), changed(value, seed));
    }
}

static void edit(dpi_json *node, unsigned *seed) {
    if (dpi_json_length(node) > 0) {
        edit_array(node, seed);
    } else if (members_of(node) > 0) {
        edit_object(node, seed);
    }
}

size_t mutate_json(uint8_t *data, size_t size, size_t room, unsigned seed) {
    dpi_json *document = NULL;
    if (below(&seed, 5) == 0 || dpi_json_parse((const char *)data, size, &document) != DPAMP_OK) {
        return LLVMFuzzerMutate(data, size, room);
    }
    edit(document, &seed);
    const char *text = json_object_to_json_string_length(document, JSON_C_TO_STRING_PLAIN, &size);
    size = size < room ? size : room;
    memcpy(data, text, size);
    dpi_json_free(document);
    return size;
}
