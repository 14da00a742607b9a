#include "base/limits.h"
#include "base/memory.h"
#include "io/file.h"
#include "plan/release.h"
#include "run/checkpoint.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>

/* `got` is less than `size` only at the end. */
typedef dpamp_status (*fetch_bytes)(void *source, void *bytes, uint64_t size, uint64_t *got);

typedef struct reader {
    crypto_generichash_state checksum; /* of all bytes so far */
    fetch_bytes fetch;
    void *source;
    uint64_t position;
    dpi_checkpoint_header header;
    char *plan;
    char *sections;
} reader;

/* Room for the largest ledger, and as much again. */
#define MAX_SECTIONS_BYTES (2 * DPI_MAX_JSON_BYTES)

static dpamp_status take(reader *in, void *bytes, uint64_t size, const char *section) {
    uint64_t got = 0;
    DPI_TRY(in->fetch(in->source, bytes, size, &got));
    in->position += got;
    if (got < size) {
        return DPI_BAD_CHECKPOINT("cut short: it ends in its %s, after %" PRIu64 " bytes", section,
                                  in->position);
    }
    crypto_generichash_update(&in->checksum, bytes, size);
    return DPAMP_OK;
}

static dpamp_status take_checksum(reader *in, const char *name) {
    crypto_generichash_state so_far = in->checksum;
    uint8_t expected[DPI_DIGEST_BYTES];
    uint8_t found[DPI_DIGEST_BYTES];
    crypto_generichash_final(&so_far, expected, sizeof expected);
    DPI_TRY(take(in, found, sizeof found, name));
    return memcmp(found, expected, sizeof found) == 0
               ? DPAMP_OK
               : DPI_BAD_CHECKPOINT("damaged: its %s is wrong", name);
}

static dpamp_status take_header(reader *in) {
    dpi_checkpoint_header *header = &in->header;
    DPI_TRY(take(in, header->magic, sizeof header->magic, "header"));
    if (memcmp(header->magic, DPI_CHECKPOINT_MAGIC, sizeof header->magic) != 0) {
        return DPI_FAIL(DPAMP_INVALID, "checkpoint",
                        "this is not a checkpoint: it does not start with " DPI_CHECKPOINT_MAGIC);
    }
    DPI_TRY(take(in, (uint8_t *)header + sizeof header->magic,
                 sizeof *header - sizeof header->magic, "header"));
    DPI_TRY(take_checksum(in, "header checksum"));
    uint64_t version = le64toh(header->version);
    if (version < 1 || version > DPI_CHECKPOINT_VERSION) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "version",
                        "the checkpoint has version %" PRIu64
                        ", but this release reads only 1 to %d",
                        version, DPI_CHECKPOINT_VERSION);
    }
    return DPAMP_OK;
}

static dpamp_status adopt_header(const dpi_checkpoint_header *header,
                                 dpamp_checkpoint *checkpoint) {
    dpi_run_identity *identity = &checkpoint->identity;
    checkpoint->version = le64toh(header->version);
    checkpoint->slice = (dpi_range){le64toh(header->slice_first), le64toh(header->slice_count)};
    checkpoint->step = le64toh(header->step);
    identity->records = le64toh(header->records);
    identity->parameters = le64toh(header->parameters);
    memcpy(identity->ids_digest, header->ids_digest, sizeof identity->ids_digest);
    DPI_TRY(dpi_key_from_bytes(header->key, &identity->key));
    DPI_TRY(dpi_check_count("step", checkpoint->step, 0, DPI_MAX_STEPS));
    DPI_TRY(dpi_check_count("parameters", identity->parameters, 1, DPI_MAX_PARAMETERS));
    return dpi_check_within("parameters", checkpoint->slice, (dpi_range){0, identity->parameters});
}

static dpamp_status take_text(reader *in, uint64_t size, const char *section, char **text) {
    *text = DPI_NEW(char, size + 1);
    return *text != NULL ? take(in, *text, size, section) : DPAMP_OUT_OF_MEMORY;
}

static dpamp_status take_texts(reader *in, const char *second) {
    uint64_t plan_bytes = le64toh(in->header.plan_bytes);
    uint64_t sections_bytes = le64toh(in->header.sections_bytes);
    DPI_TRY(dpi_check_count("plan", plan_bytes, 1, DPI_MAX_JSON_BYTES));
    DPI_TRY(dpi_check_count(second, sections_bytes, 0, MAX_SECTIONS_BYTES));
    DPI_TRY(take_text(in, plan_bytes, "plan", &in->plan));
    return sections_bytes > 0 ? take_text(in, sections_bytes, second, &in->sections) : DPAMP_OK;
}

static dpamp_status check_matches_plan(bool matches) {
    return matches ? DPAMP_OK : DPI_BAD_CHECKPOINT("damaged: its header does not match its plan");
}

static dpamp_status parse_plan(const reader *in, dpamp_checkpoint *checkpoint) {
    DPI_TRY(dpamp_plan_from_json(in->plan, le64toh(in->header.plan_bytes), &checkpoint->plan));
    if (checkpoint->version < 3) {
        dpi_plan_name_stored_release(checkpoint->plan);
    }
    const dpamp_plan *plan = checkpoint->plan;
    return check_matches_plan(memcmp(plan->hash, in->header.plan_hash, sizeof plan->hash) == 0 &&
                              checkpoint->step <= dpamp_plan_steps(plan));
}

static dpamp_status take_noise_bytes(void *source, void *bytes, uint64_t size) {
    return take(source, bytes, size, "noise state");
}

static dpamp_status take_noise_state(reader *in, const dpamp_context *context, uint64_t rows,
                                     dpamp_checkpoint *checkpoint) {
    return dpi_noise_read_state(context, checkpoint->slice, rows, checkpoint->step,
                                take_noise_bytes, in, &checkpoint->noise_state);
}

/* Its texts have no checksum of their own, so they are parsed only at the end. */
static dpamp_status take_body_1(reader *in, const dpamp_context *context,
                                dpamp_checkpoint *checkpoint) {
    uint64_t rows = le64toh(in->header.noise_bytes);
    DPI_TRY(take_texts(in, "ledger"));
    DPI_TRY(take_noise_state(in, context, rows, checkpoint));
    DPI_TRY(take_checksum(in, "final checksum"));
    DPI_TRY(parse_plan(in, checkpoint));
    DPI_TRY(check_matches_plan(rows == dpi_noise_state_rows(checkpoint->plan)));
    return in->sections != NULL
               ? dpi_checkpoint_adopt_ledger(context, in->sections,
                                             le64toh(in->header.sections_bytes), checkpoint)
               : DPAMP_OK;
}

static dpamp_status take_body_2(reader *in, const dpamp_context *context,
                                dpamp_checkpoint *checkpoint) {
    DPI_TRY(take_texts(in, "sections"));
    DPI_TRY(take_checksum(in, "second checksum"));
    DPI_TRY(parse_plan(in, checkpoint));
    DPI_TRY(
        dpi_sections_read(context, in->sections, le64toh(in->header.sections_bytes), checkpoint));
    uint64_t start = in->position;
    DPI_TRY(take_noise_state(in, context, dpi_noise_state_rows(checkpoint->plan), checkpoint));
    DPI_TRY(check_matches_plan(in->position - start == le64toh(in->header.noise_bytes)));
    return take_checksum(in, "final checksum");
}

static dpamp_status check_ended(const reader *in) {
    uint8_t byte = 0;
    uint64_t extra = 0;
    DPI_TRY(in->fetch(in->source, &byte, 1, &extra));
    return extra == 0
               ? DPAMP_OK
               : DPI_BAD_CHECKPOINT("followed by other bytes, after its %" PRIu64, in->position);
}

static dpamp_status take_all(reader *in, const dpamp_context *context, bool must_end,
                             dpamp_checkpoint *checkpoint) {
    crypto_generichash_init(&in->checksum, NULL, 0, DPI_DIGEST_BYTES);
    DPI_TRY(take_header(in));
    DPI_TRY(adopt_header(&in->header, checkpoint));
    DPI_TRY(checkpoint->version == 1 ? take_body_1(in, context, checkpoint)
                                     : take_body_2(in, context, checkpoint));
    if (checkpoint->version < 3) {
        checkpoint->identity.is_order_unchecked = !checkpoint->identity.fingerprint.is_set;
    }
    bool is_adaptive = dpi_clipping_is_adaptive(&checkpoint->plan->clipping);
    if (is_adaptive != (checkpoint->clip_scale > 0)) {
        return DPI_BAD_CHECKPOINT("damaged: it must hold a clip norm exactly if that is adaptive");
    }
    return must_end ? check_ended(in) : DPAMP_OK;
}

static dpamp_status read_checkpoint(const dpamp_context *context, fetch_bytes fetch, void *source,
                                    bool must_end, dpamp_checkpoint **checkpoint) {
    DPI_REQUIRE(checkpoint);
    const dpamp_context resources = dpi_context_or_default(context);
    reader *in = DPI_NEW(reader, 1);
    dpamp_checkpoint *created = DPI_NEW(dpamp_checkpoint, 1);
    dpamp_status status = DPAMP_OUT_OF_MEMORY;
    if (in != NULL && created != NULL) {
        in->fetch = fetch;
        in->source = source;
        status = take_all(in, &resources, must_end, created);
        dpi_free(in->plan);
        dpi_free_secret(in->sections, le64toh(in->header.sections_bytes));
    }
    dpi_free_secret(in, sizeof *in);
    if (status != DPAMP_OK) {
        dpamp_checkpoint_free(created);
        return status;
    }
    *checkpoint = created;
    return DPAMP_OK;
}

static dpamp_status fetch_from_file(void *file, void *bytes, uint64_t size, uint64_t *got) {
    return dpi_file_read(file, bytes, size, got);
}

dpamp_status dpi_checkpoint_read_rest(const dpamp_context *context, dpi_file file,
                                      dpamp_checkpoint **checkpoint) {
    return read_checkpoint(context, fetch_from_file, &file, true, checkpoint);
}

dpamp_status dpamp_checkpoint_load(const dpamp_context *context, const char *path,
                                   dpamp_checkpoint **checkpoint) {
    DPI_STANDARD_ARITHMETIC;
    dpi_file file;
    DPI_TRY(dpi_file_open(path, &file));
    dpamp_status status = dpi_checkpoint_read_rest(context, file, checkpoint);
    dpi_file_close(&file);
    if (status != DPAMP_OK && status != DPAMP_IO_ERROR) {
        dpi_locate_error("%s", path);
    }
    return status;
}

typedef struct host_stream {
    dpamp_read_callback read;
    void *user;
} host_stream;

static dpamp_status fetch_from_stream(void *source, void *bytes, uint64_t size, uint64_t *got) {
    const host_stream *stream = source;
    for (*got = 0; *got < size;) {
        int64_t count = stream->read(stream->user, (uint8_t *)bytes + *got, size - *got);
        if (count == 0) {
            break;
        }
        if (count < 0 || (uint64_t)count > size - *got) {
            return DPI_FAIL(DPAMP_IO_ERROR, "read", "the callback could not read the checkpoint");
        }
        *got += (uint64_t)count;
    }
    return DPAMP_OK;
}

dpamp_status dpamp_checkpoint_from_stream(const dpamp_context *context, dpamp_read_callback read,
                                          void *user, dpamp_checkpoint **checkpoint) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(read);
    return read_checkpoint(context, fetch_from_stream, &(host_stream){read, user}, false,
                           checkpoint);
}

typedef struct host_buffer {
    const uint8_t *next;
    uint64_t left;
} host_buffer;

static dpamp_status fetch_from_buffer(void *source, void *bytes, uint64_t size, uint64_t *got) {
    host_buffer *buffer = source;
    *got = size < buffer->left ? size : buffer->left;
    memcpy(bytes, buffer->next, *got);
    buffer->next += *got;
    buffer->left -= *got;
    return DPAMP_OK;
}

dpamp_status dpamp_checkpoint_from_buffer(const dpamp_context *context, const void *buffer,
                                          uint64_t size, dpamp_checkpoint **checkpoint) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(buffer);
    return read_checkpoint(context, fetch_from_buffer, &(host_buffer){buffer, size}, true,
                           checkpoint);
}
