/* Makes each call of a script fail at each point where it can, and then lets it succeed.
 *
 * A failed call must return the right status and leave the scene and the whole heap as they were,
 * bit for bit. So the next attempt starts from the same state, and needs no replay. */
#ifndef TESTS_FAULTS_SWEEP_H
#define TESTS_FAULTS_SWEEP_H

#include "faults/scene.h"

typedef enum fault {
    FAULT_NONE,
    FAULT_ALLOCATION, /* from then on, and also just once where that differs */
    FAULT_NULL,
    FAULT_CANCEL,
    FAULT_KINDS
} fault;

typedef struct sweep_outcome {
    char complaint[1024]; /* the first, or "" */
    uint64_t digest;      /* of the scene after each call that succeeded */
    uint64_t failures;
} sweep_outcome;

/* The script starts with a context, whose progress callback can cancel. */
sweep_outcome sweep(void (*script)(scene *), fault kind);

/* How many points of a kind this process's sweeps have met in a function. With FAULT_NONE, how
 * often it succeeded. */
uint64_t points_met(const char *function, fault kind);

/* So many of each call's points fail in turn. Past them, a point fails only if none has yet with
 * the same chain of callers, which keeps the searches quick. */
extern uint64_t points_tried_in_turn;

void begin_call(const char *function, bool has_scratch);
bool needs_another_attempt(dpamp_status status);
bool is_withheld(void);

#define SWEEP_CALL(has_scratch, function, ...)                                                     \
    for (begin_call(#function, has_scratch); needs_another_attempt(function(__VA_ARGS__));) {      \
    }

#define CALL(function, ...) SWEEP_CALL(false, function, __VA_ARGS__)

/* For a call whose handle keeps working space: only what the interface shows must be unchanged. */
#define CALL_WITH_SCRATCH(function, ...) SWEEP_CALL(true, function, __VA_ARGS__)

/* Marks an argument that must not be NULL. */
#define NEED(pointer) (is_withheld() ? NULL : (pointer))

#endif
