/* Adds the parties' messages modulo 2^32, where their masks cancel. */
#include "base/memory.h"
#include "clip/record.h"
#include "party/message.h"
#include "party/share.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

struct dpamp_server {
    dpamp_plan *plan;
    dpi_consortium consortium;
    dpi_isa isa;
    uint64_t step;
    uint32_t *total;
    bool *has_sent; /* for each party, in this step */
    uint64_t added;
};

static dpamp_status fill(dpamp_server *server, const dpamp_context *context,
                         const dpamp_plan *plan) {
    const dpamp_context resources = dpi_context_or_default(context);
    const dpi_consortium *consortium = &server->consortium;
    DPI_TRY(dpi_check_memory(&resources, "the total of the messages",
                             (double)consortium->words * sizeof *server->total));
    DPI_TRY(dpamp_plan_copy(plan, &server->plan));
    server->isa = resources.isa;
    server->total = DPI_NEW(uint32_t, consortium->words);
    server->has_sent = DPI_NEW(bool, consortium->parties);
    return server->total != NULL && server->has_sent != NULL ? DPAMP_OK : DPAMP_OUT_OF_MEMORY;
}

dpamp_status dpamp_server_create(const dpamp_context *context, const char *name,
                                 const uint8_t *public_keys, uint64_t size, const dpamp_plan *plan,
                                 uint64_t parameters, uint64_t step, dpamp_server **server) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(server);
    dpi_consortium consortium;
    DPI_TRY(dpi_consortium_describe(name, public_keys, size, plan, parameters, &consortium));
    DPI_TRY(dpi_check_count("step", step, 0, dpamp_plan_steps(plan)));
    dpamp_server *created = DPI_NEW(dpamp_server, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    *created = (dpamp_server){.consortium = consortium, .step = step};
    dpamp_status status = fill(created, context, plan);
    if (status != DPAMP_OK) {
        dpamp_server_free(created);
        return status;
    }
    *server = created;
    return DPAMP_OK;
}

void dpamp_server_free(dpamp_server *server) {
    if (server != NULL) {
        dpamp_plan_free(server->plan);
        dpi_free(server->total);
        dpi_free(server->has_sent);
    }
    dpi_free(server);
}

static dpamp_status check_unfinished(const dpamp_server *server) {
    return server->step < dpamp_plan_steps(server->plan)
               ? DPAMP_OK
               : DPI_FAIL(DPAMP_OUT_OF_ORDER, "", "all of the plan's %" PRIu64 " steps are done",
                          server->step);
}

/* A message may lie at any address. */
static void add_words(uint32_t *restrict total, const uint8_t *restrict bytes, uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        uint32_t word = 0;
        memcpy(&word, bytes + i * sizeof word, sizeof word);
        total[i] += le32toh(word);
    }
}

dpamp_status dpamp_server_add(dpamp_server *server, const void *message, uint64_t size) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(server);
    DPI_REQUIRE(message);
    DPI_TRY(check_unfinished(server));
    uint64_t party = 0;
    DPI_TRY(dpi_message_check(&server->consortium, server->step, message, size, &party));
    if (server->has_sent[party]) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "message",
                        "party %" PRIu64 "'s message of step %" PRIu64 " has already been added",
                        party, server->step);
    }
    add_words(server->total, (const uint8_t *)message + sizeof(dpi_message_header),
              server->consortium.words);
    server->has_sent[party] = true;
    server->added++;
    return DPAMP_OK;
}

static dpamp_status check_complete(const dpamp_server *server) {
    const uint64_t parties = server->consortium.parties;
    for (uint64_t party = 0; party < parties; party++) {
        if (!server->has_sent[party]) {
            return DPI_FAIL(DPAMP_OUT_OF_ORDER, "",
                            "step %" PRIu64 " lacks the message of party %" PRIu64
                            ", and has %" PRIu64 " of %" PRIu64
                            ": the masks cancel only in the total of all",
                            server->step, party, server->added, parties);
        }
    }
    return DPAMP_OK;
}

/* The parties' gradients were scaled to the plan's clip norm, less the loss's share of it. */
static void write_update(const dpamp_server *server, dpi_number_type type, char *update) {
    const dpamp_plan *plan = server->plan;
    const double gain =
        sqrt(1 - dpi_statistics_share(plan)) / dpi_scheduled_clip_scale(plan, server->step);
    const double unit = dpi_share_grid(plan, server->step) / (gain * plan->divisor);
    const dpi_range all = {0, server->consortium.parameters};
    double values[DPI_TILE];
    DPI_FOR_EACH_TILE(part, all) {
        DPI_DISPATCH(server->isa, dpi_load_wholes)
        (DPI_INT32, server->total + part.first, part.count, unit, values);
        DPI_DISPATCH(server->isa, dpi_store_numbers)
        (type, values, part.count, false, update + part.first * dpi_number_bytes(type));
    }
}

/* A party's weight on its loss is less than this by the margin of its clipper, about 1 in 2,000. */
static double mean_loss(const dpamp_server *server) {
    const dpamp_plan *plan = server->plan;
    const double weight = plan->clip_norm * sqrt(DPI_LOSS_SHARE) / plan->loss_bound;
    const int32_t whole = (int32_t)server->total[server->consortium.parameters];
    return whole * dpi_share_grid(plan, server->step) / (weight * plan->divisor);
}

dpamp_status dpamp_server_release(dpamp_server *server, dpamp_type update_type, void *update,
                                  double *loss) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(server);
    DPI_REQUIRE(update);
    dpi_number_type type = DPI_DOUBLE;
    DPI_TRY(dpi_read_type("update_type", update_type, &type));
    if (loss != NULL && server->plan->loss_bound == 0) {
        return DPI_FAIL(DPAMP_INVALID, "loss",
                        "loss must be NULL: the plan has no loss_bound, so no party sent one");
    }
    DPI_TRY(check_unfinished(server));
    DPI_TRY(check_complete(server));
    write_update(server, type, update);
    if (loss != NULL) {
        *loss = mean_loss(server);
    }
    memset(server->total, 0, server->consortium.words * sizeof *server->total);
    memset(server->has_sent, 0, server->consortium.parties * sizeof *server->has_sent);
    server->added = 0;
    server->step++;
    return DPAMP_OK;
}
