#include "people_flags.h"

#include "fail.h"

/* 0 if the flag is not given. */
static uint64_t cap_of(const arguments *flags, flag which) {
    if (has(flags, which) && count_of(flags, which) == 0) {
        refuse("%s is 0, but must be at least 1", FLAGS[which].name);
    }
    return has(flags, which) ? count_of(flags, which) : 0;
}

static dpamp_neighbours neighbours_of(const arguments *flags) {
    bool replaces = has(flags, FLAG_NEIGHBOURS) &&
                    choice_of(flags, FLAG_NEIGHBOURS, "add-or-remove", "replace");
    return replaces ? DPAMP_NEIGHBOURS_REPLACE : DPAMP_NEIGHBOURS_ADD_OR_REMOVE;
}

void set_relation(const arguments *flags, dpamp_accountant *accountant) {
    if ((flags->given & (RELATION_FLAGS | WITH(EXAMPLES_PER_SLOT))) == 0) {
        return;
    }
    bool is_person = has(flags, FLAG_UNIT)
                         ? choice_of(flags, FLAG_UNIT, "record", "person")
                         : has(flags, FLAG_GROUP_SIZE) || has(flags, FLAG_EXAMPLES_PER_SLOT);
    if (has(flags, FLAG_UNIT) && !is_person) {
        refuse_with(flags, FLAG_UNIT, WITH(GROUP_SIZE) | WITH(EXAMPLES_PER_SLOT));
    }
    require(dpamp_accountant_set_relation(accountant,
                                          is_person ? DPAMP_UNIT_PERSON : DPAMP_UNIT_RECORD,
                                          cap_of(flags, FLAG_GROUP_SIZE), neighbours_of(flags)));
}
