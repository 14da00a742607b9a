#include "batch/roster.h"

#include "base/memory.h"
#include "plan/plan.h"
#include "schedule/subset.h"

#include <dpamp/padder.h>
#include <stdlib.h>

typedef struct owned {
    uint64_t owner;
    uint64_t example;
} owned;

/* A stretch of the roster's `by_owner`. */
typedef struct person {
    uint32_t first_example;
    uint32_t start;
    uint32_t count;
} person;

struct dpi_roster {
    dpamp_context context;
    dpamp_key key;
    uint64_t examples;
    uint64_t cap; /* on the examples that are kept, or on those of a slot */
    bool samples_people;
    owned *by_owner; /* and then by example */
    uint64_t person_count;
    person *people; /* by first example */
    uint64_t *ids;  /* of the people, if they are sampled */
    bool *is_kept;  /* for each example, if examples are sampled */
    dpi_slots slots;
};

static int compare(uint64_t left, uint64_t right) {
    return (left > right) - (left < right);
}

static int by_owner(const void *left, const void *right) {
    const owned *sides[] = {left, right};
    int order = compare(sides[0]->owner, sides[1]->owner);
    return order != 0 ? order : compare(sides[0]->example, sides[1]->example);
}

static int by_first_example(const void *left, const void *right) {
    return compare(((const person *)left)->first_example, ((const person *)right)->first_example);
}

static bool starts_person(const dpi_roster *roster, uint64_t position) {
    return position == 0 ||
           roster->by_owner[position].owner != roster->by_owner[position - 1].owner;
}

static dpamp_status find_people(dpi_roster *roster, const uint64_t *owners) {
    roster->by_owner = DPI_NEW(owned, roster->examples);
    if (roster->by_owner == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (uint64_t i = 0; i < roster->examples; i++) {
        roster->by_owner[i] = (owned){owners[i], i};
    }
    qsort(roster->by_owner, roster->examples, sizeof(owned), by_owner);
    for (uint64_t i = 0; i < roster->examples; i++) {
        roster->person_count += starts_person(roster, i);
    }
    roster->people = DPI_NEW(person, roster->person_count);
    if (roster->people == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (uint64_t i = 0, found = 0; i < roster->examples; i++) {
        if (starts_person(roster, i)) {
            roster->people[found++] =
                (person){(uint32_t)roster->by_owner[i].example, (uint32_t)i, 0};
        }
        roster->people[found - 1].count++;
    }
    qsort(roster->people, roster->person_count, sizeof(person), by_first_example);
    return DPAMP_OK;
}

/* Writes the indices of a uniform choice of the person's examples, and returns their number. Each
 * step has 2^32 blocks of the person's stream to itself. */
static uint32_t choose(const dpi_roster *roster, const person *who, uint64_t step,
                       uint32_t *chosen) {
    const owned *own = roster->by_owner + who->start;
    uint32_t count = (uint32_t)dpi_smaller(who->count, roster->cap);
    dpi_stream stream;
    dpi_stream_open(&stream, &roster->key, own->owner, step << 32);
    dpi_draw_subset(&stream, who->count, count, chosen);
    dpi_stream_wipe(&stream);
    for (uint32_t i = 0; i < count; i++) {
        chosen[i] = (uint32_t)own[chosen[i]].example;
    }
    return count;
}

static dpamp_status keep_examples(dpi_roster *roster) {
    roster->is_kept = DPI_NEW(bool, roster->examples);
    uint32_t *chosen = roster->is_kept != NULL ? DPI_NEW(uint32_t, roster->cap) : NULL;
    if (chosen == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (uint64_t i = 0; i < roster->person_count; i++) {
        uint32_t count = choose(roster, &roster->people[i], 0, chosen);
        for (uint32_t k = 0; k < count; k++) {
            roster->is_kept[chosen[k]] = true;
        }
    }
    dpi_free_secret(chosen, roster->cap * sizeof *chosen);
    return DPAMP_OK;
}

static dpamp_status list_ids(dpi_roster *roster) {
    roster->ids = DPI_NEW(uint64_t, roster->person_count);
    if (roster->ids == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (uint64_t i = 0; i < roster->person_count; i++) {
        roster->ids[i] = roster->by_owner[roster->people[i].start].owner;
    }
    return DPAMP_OK;
}

dpamp_status dpi_roster_create(const dpamp_context *context, const dpamp_plan *plan,
                               const dpamp_key *key, const uint64_t *owners, uint64_t examples,
                               dpi_roster **roster) {
    const double most_bytes_each = sizeof(owned) + sizeof(person) + sizeof(uint64_t);
    DPI_TRY(dpi_check_memory(context, "the examples' owners", most_bytes_each * (double)examples));
    dpi_roster *created = DPI_NEW(dpi_roster, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    bool samples_people = plan->people.examples_per_slot > 0;
    *created = (dpi_roster){
        .context = *context,
        .key = dpi_key_derive(key, plan->hash, "examples"),
        .examples = examples,
        .cap = samples_people ? plan->people.examples_per_slot : plan->people.group_size,
        .samples_people = samples_people,
    };
    dpamp_status status = find_people(created, owners);
    if (status == DPAMP_OK) {
        status = samples_people ? list_ids(created) : keep_examples(created);
    }
    if (status != DPAMP_OK) {
        dpi_roster_free(created);
        return status;
    }
    *roster = created;
    return DPAMP_OK;
}

void dpi_roster_free(dpi_roster *roster) {
    if (roster != NULL) {
        dpi_free_secret(roster->by_owner, roster->examples * sizeof(owned));
        dpi_free_secret(roster->people, roster->person_count * sizeof(person));
        dpi_free_secret(roster->ids, roster->person_count * sizeof(uint64_t));
        dpi_free_secret(roster->is_kept, roster->examples * sizeof(bool));
        dpi_slots_free(&roster->slots);
    }
    dpi_free_secret(roster, sizeof *roster);
}

uint64_t dpi_roster_records_before(const dpi_roster *roster, uint64_t example) {
    if (!roster->samples_people) {
        return example;
    }
    uint64_t before = 0;
    for (uint64_t unknown = roster->person_count; unknown > 0;) {
        uint64_t half = unknown / 2;
        bool is_before = roster->people[before + half].first_example < example;
        before += is_before ? half + 1 : 0;
        unknown = is_before ? unknown - half - 1 : half;
    }
    return before;
}

uint64_t dpi_roster_plan_records(const dpi_roster *roster) {
    uint64_t records = 0;
    for (uint64_t i = 0; i < roster->person_count; i++) {
        records += roster->samples_people ? 1 : dpi_smaller(roster->people[i].count, roster->cap);
    }
    return records;
}

const uint64_t *dpi_roster_ids(const dpi_roster *roster) {
    return roster->ids;
}

dpamp_status dpi_roster_translate(dpi_roster *roster, const int64_t **records, uint64_t *count) {
    dpi_slots *slots = &roster->slots;
    slots->count = 0;
    DPI_TRY(dpi_slots_reserve(&roster->context, slots, *count));
    for (uint64_t i = 0; i < *count; i++) {
        int64_t record = (*records)[i];
        if (roster->samples_people) {
            slots->items[slots->count++] = roster->people[record].first_example;
        } else if (roster->is_kept[record]) {
            slots->items[slots->count++] = record;
        }
    }
    *records = slots->items;
    *count = slots->count;
    return DPAMP_OK;
}

void dpi_roster_fill_slot(const dpi_roster *roster, uint64_t step, int64_t slot, uint32_t *room,
                          int64_t *examples, double *weights) {
    uint32_t count = 0;
    if (slot != DPAMP_DUMMY) {
        uint64_t index = dpi_roster_records_before(roster, (uint64_t)slot);
        count = choose(roster, &roster->people[index], step, room);
    }
    for (uint64_t i = 0; i < roster->cap; i++) {
        examples[i] = i < count ? (int64_t)room[i] : DPAMP_DUMMY;
        weights[i] = i < count ? 1 / (double)count : 0;
    }
}
