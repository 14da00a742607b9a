#include "faults/sweep.h"

#include "faults/digest.h"
#include "faults/heap.h"
#include "support/test.h"

#include <execinfo.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_FUNCTIONS = 256,
    CHAIN_LENGTH = 10,
    CHAIN_BITS = 1 << 22
};

static const dpamp_status RIGHT_STATUS[] = {
    [FAULT_ALLOCATION] = DPAMP_OUT_OF_MEMORY,
    [FAULT_NULL] = DPAMP_INVALID,
    [FAULT_CANCEL] = DPAMP_CANCELLED,
};

typedef struct function_record {
    const char *name;
    uint64_t points[FAULT_KINDS];
} function_record;

uint64_t points_tried_in_turn = 40;

static function_record functions[MOST_FUNCTIONS];

static struct {
    fault kind;
    scene scene;
    sweep_outcome outcome;
    uint8_t chains_tried[CHAIN_BITS / 8];
} script_state;

static struct {
    function_record *function; /* NULL between attempts */
    bool has_scratch;
    uint64_t snapshot;
    uint64_t most_held;
    uint64_t target; /* the point to fail, or the first that may */
    bool fails_once;
    /* The present attempt. */
    uint64_t points;
    uint64_t struck;
} call;

static function_record *record_of(const char *name) {
    function_record *record = functions;
    while (record->name != NULL && strcmp(record->name, name) != 0) {
        record++;
    }
    return record;
}

uint64_t points_met(const char *function, fault kind) {
    return record_of(function)->points[kind];
}

static void complain(const char *function, const char *fault_found, dpamp_status status) {
    char *complaint = script_state.outcome.complaint;
    if (*complaint == '\0') {
        (void)snprintf(complaint, sizeof script_state.outcome.complaint,
                       "%s %s, at point %" PRIu64 "%s: %s \"%s\"", function, fault_found,
                       call.target, call.fails_once ? " alone" : "", dpamp_status_name(status),
                       status == DPAMP_OK ? "" : dpamp_error_message());
    }
}

static bool has_new_chain(void) {
    void *chain[CHAIN_LENGTH] = {0};
    uint64_t digest = 0;
    backtrace(chain, CHAIN_LENGTH);
    digest_bytes(&digest, chain, sizeof chain);
    digest_text(&digest, call.function->name);
    uint8_t *byte = &script_state.chains_tried[digest % CHAIN_BITS / 8];
    bool is_new = (*byte >> digest % 8 & 1) == 0;
    *byte |= 1 << digest % 8;
    return is_new;
}

static bool strikes(fault kind) {
    if (call.function == NULL) {
        return false;
    }
    call.function->points[kind]++;
    if (kind != script_state.kind || *script_state.outcome.complaint != '\0' ||
        ++call.points < call.target) {
        return false;
    }
    if (call.struck > 0 && (call.fails_once || kind == FAULT_NULL)) {
        return false;
    }
    if (call.struck == 0 && !call.fails_once) {
        if (!has_new_chain() && call.points > points_tried_in_turn) {
            return false;
        }
        call.target = call.points;
    }
    call.struck++;
    return true;
}

static bool refuses_allocation(void) {
    return strikes(FAULT_ALLOCATION);
}

bool is_withheld(void) {
    return strikes(FAULT_NULL);
}

static int cancels(void *user, const char *stage, double fraction) {
    if (user != &script_state || *stage == '\0' || !(fraction >= 0 && fraction <= 1)) {
        complain(stage, "reported nonsense", DPAMP_OK);
    }
    return strikes(FAULT_CANCEL);
}

static uint64_t snapshot(void) {
    const scene *s = &script_state.scene;
    return scene_fingerprint(s) ^ (call.has_scratch ? scene_digest(s) : heap_digest());
}

void begin_call(const char *function, bool has_scratch) {
    memset(&call, 0, sizeof call);
    call.has_scratch = has_scratch;
    call.snapshot = snapshot();
    call.most_held = heap_bytes();
    call.target = 1;
    call.function = record_of(function);
    call.function->name = function;
}

static void judge_failure(const char *function, dpamp_status status) {
    if (status != RIGHT_STATUS[script_state.kind]) {
        complain(function, "gave the wrong status", status);
    } else if (script_state.kind == FAULT_NULL && !strstr(dpamp_error_message(), "NULL")) {
        complain(function, "gave the wrong message", status);
    } else if (script_state.kind == FAULT_CANCEL && call.struck > 1) {
        complain(function, "went on after it was cancelled", status);
    } else if (snapshot() != call.snapshot) {
        complain(function, "leaked or changed something", status);
    }
}

static void choose_next_point(void) {
    call.fails_once = !call.fails_once && call.struck > 1;
    call.target += !call.fails_once;
    /* Working space that was kept is not asked for again, which renumbers the points. */
    if (heap_bytes() > call.most_held) {
        call.most_held = heap_bytes();
        call.target = 1;
        call.fails_once = false;
    }
    call.points = 0;
    call.struck = 0;
}

bool needs_another_attempt(dpamp_status status) {
    function_record *function = call.function;
    call.function = NULL;
    if (call.struck > 0) {
        script_state.outcome.failures++;
        judge_failure(function->name, status);
        choose_next_point();
        call.function = status != DPAMP_OK ? function : NULL;
        return status != DPAMP_OK;
    }
    if (status != DPAMP_OK) {
        complain(function->name, "failed by itself", status);
    }
    function->points[FAULT_NONE] += status == DPAMP_OK;
    uint64_t seen = scene_digest(&script_state.scene);
    digest_bytes(&script_state.outcome.digest, &seen, sizeof seen);
    DROP(result, script_state.scene.result);
    return false;
}

sweep_outcome sweep(void (*script)(scene *), fault kind) {
    memset(&script_state, 0, sizeof script_state);
    script_state.kind = kind;
    heap_set_refusal(refuses_allocation);
    uint64_t held_before = heap_bytes();
    scene *s = &script_state.scene;
    scene_open(s);
    CALL(dpamp_context_create, NEED(&s->context));
    CALL(dpamp_context_set_progress, NEED(s->context), cancels, &script_state);
    script_state.outcome.failures = 0;
    script(s);
    scene_close(s);
    if (heap_bytes() != held_before) {
        complain("the script", "leaked", DPAMP_OK);
    }
    return script_state.outcome;
}
