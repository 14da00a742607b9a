#include "support/parties.h"

#include "party/message.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

dpamp_plan *plan_of_parties(const char *settings) {
    char text[512];
    (void)snprintf(text, sizeof text,
                   "parties=3 honest_parties=2 records=30 steps=6 schedule=poisson rate=0.5 "
                   "dummies=4 sigma=1 divisor=1 %s",
                   settings);
    const char *names[32];
    const char *values[32];
    uint64_t count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(text, " ", &rest); word != NULL; word = strtok_r(NULL, " ", &rest)) {
        char *value = strchr(word, '=');
        *value++ = '\0';
        uint64_t place = 0;
        while (place < count && strcmp(names[place], word) != 0) {
            place++;
        }
        names[place] = word;
        values[place] = value;
        count += place == count;
    }
    dpamp_builder *builder = NULL;
    ASSERT_OK(dpamp_builder_from_settings(NULL, names, values, count, &builder));
    return built_plan(builder);
}

consortium enrolled(const char *settings, uint64_t parameters) {
    consortium all = {plan_of_parties(settings), .parameters = parameters,
                      .folder = "parties-XXXXXX"};
    all.count = (int)all.plan->parties;
    all.keys_size = all.plan->parties * DPAMP_PUBLIC_KEY_BYTES;
    ck_assert_ptr_nonnull(mkdtemp(all.folder));
    for (int i = 0; i < all.count; i++) {
        (void)snprintf(all.paths[i], sizeof all.paths[i], "%s/%d", all.folder, i);
        ASSERT_OK(dpamp_party_enrol(all.paths[i], all.keys[i], sizeof all.keys[i]));
    }
    return all;
}

void disband(consortium *all) {
    for (int i = 0; i < all->count; i++) {
        dpamp_party_free(all->parties[i]);
        unlink(all->paths[i]);
    }
    ck_assert_int_eq(rmdir(all->folder), 0);
    dpamp_plan_free(all->plan);
}

dpamp_status try_to_open(const consortium *all, int index, dpamp_run_options *options,
                         dpamp_party **party) {
    static const uint64_t owners[PARTY_RECORDS] = {0, 0, 1, 1, 2, 2, 3, 3, 4, 4};
    if (options == NULL) {
        options = seeded_options((uint64_t)index);
        if (dpamp_plan_unit(all->plan) == DPAMP_UNIT_PERSON) {
            ASSERT_OK(dpamp_run_options_set_owners(options, owners, PARTY_RECORDS));
        }
    }
    dpamp_status status =
        dpamp_party_open(all->paths[index], "run", *all->keys, all->keys_size, all->plan,
                         PARTY_RECORDS, all->parameters, options, party);
    dpamp_run_options_free(options);
    return status;
}

dpamp_party *reopen(consortium *all, int index) {
    dpamp_party_free(all->parties[index]);
    ASSERT_OK(try_to_open(all, index, NULL, &all->parties[index]));
    return all->parties[index];
}

dpamp_server *server_at(const consortium *all, uint64_t step) {
    dpamp_server *server = NULL;
    ASSERT_OK(dpamp_server_create(NULL, "run", *all->keys, all->keys_size, all->plan,
                                  all->parameters, step, &server));
    return server;
}

message stored_message(const dpamp_party *party, uint64_t step) {
    const void *bytes = NULL;
    uint64_t size = 0;
    ASSERT_OK(dpamp_party_message(party, step, &bytes, &size));
    return (message){memcpy(malloc(size), bytes, size), size};
}

message answer(dpamp_party *party, uint64_t step, uint64_t parameters) {
    if (step == dpamp_run_step(dpamp_party_run(party))) {
        const int64_t *slots = NULL;
        accumulate_step(dpamp_party_run(party), parameters, &slots);
        ASSERT_OK(dpamp_party_release(party, DPAMP_FLOAT64, NULL));
    }
    return stored_message(party, step);
}

void deliver(dpamp_server *server, message sent) {
    ASSERT_OK(dpamp_server_add(server, sent.bytes, sent.size));
    free(sent.bytes);
}

uint32_t word_of(message sent, uint64_t index) {
    uint32_t word = 0;
    memcpy(&word, sent.bytes + sizeof(dpi_message_header) + index * sizeof word, sizeof word);
    return le32toh(word);
}
