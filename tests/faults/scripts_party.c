#include "faults/scripts.h"
#include "support/parties.h"

#include <stdio.h>
#include <unistd.h>

enum {
    RECORDS = 4,
    PARAMETERS = 3
};

/* The keys are new each time, so they and the masked messages stay out of the scene. */
static dpamp_party *opened(scene *s, const char *path, const uint8_t *keys, uint64_t seed) {
    dpamp_party *party = NULL;
    DROP(run_options, s->options);
    s->options = seeded_options(seed);
    CALL(dpamp_party_open, NEED(path), NEED("name"), NEED(keys),
         UINT64_C(2) * DPAMP_PUBLIC_KEY_BYTES, NEED(s->plan), RECORDS, PARAMETERS, s->options,
         NEED(&party));
    return party;
}

void train_as_parties(scene *s) {
    char other[sizeof s->path + 8];
    (void)snprintf(other, sizeof other, "%s-other", s->path);
    const char *paths[] = {s->path, other};
    uint8_t keys[2][DPAMP_PUBLIC_KEY_BYTES];
    dpamp_server *server = NULL;
    s->plan = plan_of_parties("parties=2 honest_parties=2 taps=1:0.5 schedule=fixed");
    for (int i = 0; i < 2; i++) {
        CALL(dpamp_party_enrol, NEED(paths[i]), NEED(keys[i]), sizeof *keys);
    }
    CALL(dpamp_server_create, s->context, NEED("name"), NEED(*keys), sizeof keys, NEED(s->plan),
         PARAMETERS, 0, NEED(&server));
    for (int i = 0; i < 2; i++) {
        dpamp_party *party = opened(s, paths[i], *keys, i);
        const int64_t *slots = NULL;
        accumulate_step(dpamp_party_run(party), PARAMETERS, &slots);
        CALL_WITH_SCRATCH(dpamp_party_release, NEED(party), DPAMP_FLOAT64, NULL);
        dpamp_party_free(party);
        party = opened(s, paths[i], *keys, i);
        const void *bytes = NULL;
        uint64_t size = 0;
        CALL(dpamp_party_message, NEED(party), 0, NEED(&bytes), NEED(&size));
        CALL(dpamp_server_add, NEED(server), NEED(bytes), size);
        dpamp_party_free(party);
    }
    CALL(dpamp_server_release, NEED(server), DPAMP_FLOAT64, NEED(s->out.numbers), NULL);
    dpamp_server_free(server);
    unlink(other);
}
