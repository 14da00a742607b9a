/* A party's run, and the one message that it gives for each step. */
#include "base/memory.h"
#include "party/masks.h"
#include "party/message.h"
#include "party/party_file.h"
#include "party/share.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>

/* How far the message in memory has got. Only a durable one may leave. */
typedef enum message_stage {
    DURABLE,
    MADE,
    WRITTEN
} message_stage;

struct dpamp_party {
    char *path;
    dpi_party_header header; /* of the file, as this handle last read or wrote it */
    dpi_consortium consortium;
    uint64_t index;
    dpi_masks masks;
    dpamp_run *run;
    uint8_t *message;
    message_stage stage;
};

/* What dpamp_party_open was given. */
typedef struct opening {
    const uint8_t *public_keys;
    const dpamp_plan *plan;
    uint64_t records;
    dpamp_run_options options;
} opening;

static uint64_t message_bytes(const dpamp_party *party) {
    return dpi_message_bytes(party->consortium.words);
}

/* The masks run on to the end of a tile. */
static uint64_t message_room(const dpamp_party *party) {
    return dpi_message_bytes(party->consortium.words + DPI_TILE);
}

static uint64_t stored_messages(const dpamp_party *party) {
    return le64toh(party->header.messages);
}

static dpamp_status check_options(const dpamp_run_options *options) {
    if (options->records.is_set || options->slice.is_set) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, options->records.is_set ? "record_range" : "slice",
                        "a party is one process with all of its records and all the parameters, "
                        "so it takes no record_range or slice");
    }
    if (!options->fingerprint.is_set && options->ids.values == NULL &&
        options->owners.values == NULL && !options->trusts_order) {
        return DPI_FAIL(DPAMP_INVALID, "data_fingerprint",
                        "a party resumes whenever it is opened, so it needs a data_fingerprint, "
                        "record_ids or owners by which to check its records' order");
    }
    return DPAMP_OK;
}

static dpamp_status find_masks(dpamp_party *party, const opening *given) {
    uint8_t own[DPAMP_PUBLIC_KEY_BYTES];
    crypto_scalarmult_base(own, party->header.secret_key);
    party->index = dpi_find_public_key(given->public_keys, party->consortium.parties, own);
    if (party->index == party->consortium.parties) {
        return DPI_FAIL(DPAMP_INVALID, "public_keys", "public_keys lacks the key of %.300s",
                        party->path);
    }
    return dpi_masks_agree(given->plan, &party->consortium, given->public_keys, party->index,
                           party->header.secret_key, &party->masks);
}

static dpamp_status write_file(dpamp_party *party, uint64_t messages) {
    dpi_party_header next = party->header;
    next.messages = htole64(messages);
    memcpy(next.run, party->consortium.run, sizeof next.run);
    dpi_party_header_seal(&next);
    const dpi_party_content content = {&party->header, &next, party->message,
                                       messages > 0 ? message_bytes(party) : 0, party->run};
    dpamp_status status = dpi_party_file_advance(party->path, &content);
    if (status == DPAMP_OK) {
        party->header = next;
    }
    sodium_memzero(&next, sizeof next);
    return status;
}

/* The run's key is stored before the first batch, so that no crash draws that batch's dummies
 * again. */
static dpamp_status join(dpamp_party *party, const opening *given) {
    DPI_TRY(dpi_run_start(given->plan, given->records, party->consortium.parameters,
                          &given->options, NULL, &party->run));
    DPI_TRY(dpi_share_check_room(party->run));
    return write_file(party, 0);
}

static dpamp_status read_message(dpamp_party *party, const dpi_file *file) {
    if (stored_messages(party) == 0) {
        return DPAMP_OK;
    }
    uint64_t sender = 0;
    DPI_TRY(dpi_party_file_take(file, party->message, message_bytes(party)));
    dpamp_status status = dpi_message_check(&party->consortium, stored_messages(party) - 1,
                                            party->message, message_bytes(party), &sender);
    return status == DPAMP_OK && sender == party->index
               ? DPAMP_OK
               : DPI_BAD_PARTY(file, "it is damaged in its last message");
}

/* Nothing of the checkpoint's step has left, since its message would be in the file. So the noise
 * may stay as it was, and a crash changes no bit of the model. */
static dpamp_status resume(dpamp_party *party, const dpi_file *file, opening *given,
                           dpamp_checkpoint *checkpoint) {
    if (checkpoint->step != stored_messages(party)) {
        return DPI_BAD_PARTY(file, "it is damaged: its checkpoint is of another step");
    }
    const char *spent = given->options.spent;
    if (spent != NULL && checkpoint->spent != NULL && strcmp(spent, checkpoint->spent) == 0) {
        given->options.spent = NULL;
    }
    return dpamp_checkpoint_resume(checkpoint, checkpoint->step, given->plan, given->records,
                                   party->consortium.parameters, &given->options, &party->run);
}

static dpamp_status take_up(dpamp_party *party, const dpi_file *file, opening *given) {
    DPI_TRY(dpi_party_header_read(file, &party->header));
    const bool is_new = sodium_is_zero(party->header.run, sizeof party->header.run);
    if (!is_new &&
        memcmp(party->header.run, party->consortium.run, sizeof party->header.run) != 0) {
        return DPI_BAD_PARTY(file, "it has joined a run with another plan, name, number of "
                                   "parameters or list of public keys, and serves no other");
    }
    DPI_TRY(find_masks(party, given));
    if (is_new) {
        return join(party, given);
    }
    DPI_TRY(read_message(party, file));
    dpamp_checkpoint *checkpoint = NULL;
    DPI_TRY(dpi_checkpoint_read_rest(&given->options.context, *file, &checkpoint));
    dpamp_status status = resume(party, file, given, checkpoint);
    dpamp_checkpoint_free(checkpoint);
    return status;
}

static dpamp_status fill(dpamp_party *party, const char *path, opening *given) {
    DPI_TRY(check_options(&given->options));
    DPI_TRY(dpi_check_memory(&given->options.context, "a message", (double)message_room(party)));
    party->message = DPI_NEW(uint8_t, message_room(party));
    party->path = DPI_NEW(char, strlen(path) + 1);
    if (party->message == NULL || party->path == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    memcpy(party->path, path, strlen(path) + 1);
    dpi_file file;
    DPI_TRY(dpi_file_open(path, &file));
    dpamp_status status = take_up(party, &file, given);
    dpi_file_close(&file);
    /* Whoever wrote the file may have been killed before it was durable. */
    return status == DPAMP_OK ? dpi_file_make_durable(path) : status;
}

dpamp_status dpamp_party_open(const char *path, const char *name, const uint8_t *public_keys,
                              uint64_t size, const dpamp_plan *plan, uint64_t records,
                              uint64_t parameters, const dpamp_run_options *options,
                              dpamp_party **party) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(path);
    DPI_REQUIRE(party);
    dpi_consortium consortium;
    DPI_TRY(dpi_consortium_describe(name, public_keys, size, plan, parameters, &consortium));
    dpamp_party *created = DPI_NEW(dpamp_party, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    created->consortium = consortium;
    opening given = {public_keys, plan, records, dpi_options_or_default(options)};
    given.options.is_party = true;
    dpamp_status status = fill(created, path, &given);
    sodium_memzero(&given, sizeof given);
    if (status != DPAMP_OK) {
        dpamp_party_free(created);
        return status;
    }
    *party = created;
    return DPAMP_OK;
}

void dpamp_party_free(dpamp_party *party) {
    if (party != NULL) {
        dpamp_run_free(party->run);
        dpi_masks_free(&party->masks);
        dpi_free_secret(party->message, message_room(party));
        dpi_free(party->path);
    }
    dpi_free_secret(party, sizeof *party);
}

dpamp_run *dpamp_party_run(dpamp_party *party) {
    return party != NULL ? party->run : NULL;
}

static dpamp_status make_message(dpamp_party *party, dpamp_type sums_type, const void *sums) {
    uint32_t *words = (uint32_t *)(party->message + sizeof(dpi_message_header));
    DPI_TRY(dpi_share_release(party->run, sums_type, sums, words));
    const uint64_t step = dpi_run_present_step(party->run);
    dpi_masks_apply(&party->run->context, &party->masks, step, words, party->consortium.words);
    dpi_message_seal(&party->consortium, step, party->index, party->message);
    party->stage = MADE;
    return DPAMP_OK;
}

dpamp_status dpamp_party_release(dpamp_party *party, dpamp_type sums_type, const void *sums) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(party);
    const uint64_t begun = dpamp_run_step(party->run);
    if (party->stage != DURABLE && begun > stored_messages(party) + (party->stage == MADE)) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "",
                        "a step began before the last one's message was stored: open the party "
                        "again");
    }
    if (party->stage == DURABLE) {
        DPI_TRY(make_message(party, sums_type, sums));
    }
    if (party->stage == MADE) {
        DPI_TRY(write_file(party, begun));
        party->stage = WRITTEN;
    }
    DPI_TRY(dpi_file_make_durable(party->path));
    party->stage = DURABLE;
    return DPAMP_OK;
}

dpamp_status dpamp_party_message(const dpamp_party *party, uint64_t step, const void **message,
                                 uint64_t *size) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(party);
    DPI_REQUIRE(message);
    DPI_REQUIRE(size);
    if (party->stage != DURABLE) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "",
                        "the last message was not stored, so it cannot be given out");
    }
    const uint64_t made = stored_messages(party);
    if (made == 0 || step != made - 1) {
        return DPI_FAIL(DPAMP_OUT_OF_ORDER, "step",
                        "step is %" PRIu64 ", but party %" PRIu64 " has made %" PRIu64
                        " messages: it keeps only the last, and makes each once and in order",
                        step, party->index, made);
    }
    *message = party->message;
    *size = message_bytes(party);
    return DPAMP_OK;
}
