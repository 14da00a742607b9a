#include "party/message.h"
#include "fuzz/fuzz.h"
#include "party/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static dpamp_server *new_server(void) {
    static dpamp_plan *plan;
    dpamp_server *server = NULL;
    EXPECT(plan != NULL || dpamp_plan_load(TESTS_FOLDER "/" SAMPLE_PLAN, &plan) == DPAMP_OK);
    EXPECT(dpamp_server_create(small_context(), SAMPLE_NAME, *SAMPLE_KEYS, sizeof SAMPLE_KEYS, plan,
                               SAMPLE_PARAMETERS, 1, &server) == DPAMP_OK);
    return server;
}

/* A message of another step is out of order, and not invalid. */
static bool is_added(dpamp_server *server, const uint8_t *bytes, size_t size) {
    dpamp_status status = dpamp_server_add(server, bytes, size);
    return status != DPAMP_OUT_OF_ORDER && is_accepted(status);
}

static void seal(uint8_t *bytes, size_t size) {
    dpi_message_checksum(bytes, size, bytes + size - DPI_MESSAGE_CHECKSUM_BYTES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dpamp_server *server = new_server();
    uint8_t *copy = memcpy(malloc(size + 1), data, size);
    bool is_taken = is_added(server, data, size);
    if (!is_taken && size >= dpi_message_bytes(0)) {
        seal(copy, size);
        is_taken = is_added(server, copy, size);
    }
    double update[SAMPLE_PARAMETERS];
    double loss = 0;
    EXPECT(dpamp_server_release(server, DPAMP_FLOAT64, update, &loss) == DPAMP_OUT_OF_ORDER);
    if (is_taken) {
        inputs_loaded++;
        EXPECT(size == dpi_message_bytes(SAMPLE_PARAMETERS + 1) && !is_added(server, copy, size));
        copy[offsetof(dpi_message_header, party)] ^= 1;
        seal(copy, size);
        EXPECT(is_added(server, copy, size));
        EXPECT(dpamp_server_release(server, DPAMP_FLOAT64, update, &loss) == DPAMP_OK);
        EXPECT(isfinite(update[0]) && isfinite(loss));
    }
    free(copy);
    dpamp_server_free(server);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return LLVMFuzzerMutate(data, size, seed % 4 == 0 || size == 0 ? room : size);
}
