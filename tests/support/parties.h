/* Parties and their server in one process, with their files in a new folder. */
#ifndef TESTS_SUPPORT_PARTIES_H
#define TESTS_SUPPORT_PARTIES_H

#include "support/runs.h"

enum {
    MOST_PARTIES = 8,
    PARTY_RECORDS = 10
};

/* `settings` has NAME=VALUE words. They replace these: 3 parties of which 2 are honest, 30 records,
 * 6 steps of poisson at rate 0.5, 4 dummies, and 1 for sigma and the divisor. */
dpamp_plan *plan_of_parties(const char *settings);

typedef struct consortium {
    dpamp_plan *plan;
    int count;
    uint64_t parameters;
    char folder[32];
    char paths[MOST_PARTIES][48];
    uint8_t keys[MOST_PARTIES][DPAMP_PUBLIC_KEY_BYTES];
    uint64_t keys_size;
    dpamp_party *parties[MOST_PARTIES];
} consortium;

/* Enrols the parties and opens none. The run's name is "run". */
consortium enrolled(const char *settings, uint64_t parameters);
void disband(consortium *all);

/* Frees the options. NULL stands for a seed of the party's index and, for people, pairs of records.
 */
dpamp_status try_to_open(const consortium *all, int index, dpamp_run_options *options,
                         dpamp_party **party);

/* Frees any handle that the party has, and opens it with those default options. */
dpamp_party *reopen(consortium *all, int index);

dpamp_server *server_at(const consortium *all, uint64_t step);

typedef struct message {
    uint8_t *bytes; /* a copy, to be freed */
    uint64_t size;
} message;

message stored_message(const dpamp_party *party, uint64_t step);

/* Takes the step with the gradients of accumulate_step, unless its message is stored already. */
message answer(dpamp_party *party, uint64_t step, uint64_t parameters);

/* Frees the message. */
void deliver(dpamp_server *server, message sent);

uint32_t word_of(message sent, uint64_t index);

#endif
