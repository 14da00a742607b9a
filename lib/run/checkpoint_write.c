#include "base/memory.h"
#include "io/file.h"
#include "run/checkpoint.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>

typedef struct writer {
    crypto_generichash_state checksum; /* of all bytes so far */
    dpamp_status (*emit)(void *target, const void *bytes, uint64_t size);
    void *target;
} writer;

static dpamp_status put(void *target, const void *bytes, uint64_t size) {
    writer *out = target;
    if (size == 0) {
        return DPAMP_OK;
    }
    crypto_generichash_update(&out->checksum, bytes, size);
    return out->emit(out->target, bytes, size);
}

static dpamp_status put_checksum(writer *out) {
    crypto_generichash_state so_far = out->checksum;
    uint8_t digest[DPI_DIGEST_BYTES];
    crypto_generichash_final(&so_far, digest, sizeof digest);
    return put(out, digest, sizeof digest);
}

static dpamp_status put_header(writer *out, const dpamp_run *run, uint64_t plan_bytes) {
    dpi_range slice = dpi_noise_slice(run->noise);
    dpi_checkpoint_header header = {.magic = DPI_CHECKPOINT_MAGIC,
                                    .version = htole64(DPI_CHECKPOINT_VERSION),
                                    .step = htole64(dpamp_run_step(run)),
                                    .records = htole64(run->identity.records),
                                    .parameters = htole64(run->identity.parameters),
                                    .slice_first = htole64(slice.first),
                                    .slice_count = htole64(slice.count),
                                    .noise_bytes = htole64(dpi_noise_state_bytes(run->noise)),
                                    .plan_bytes = htole64(plan_bytes),
                                    .sections_bytes = htole64(dpi_sections_bytes(run))};
    memcpy(header.key, run->identity.key.bytes, sizeof header.key);
    memcpy(header.plan_hash, run->plan->hash, sizeof header.plan_hash);
    memcpy(header.ids_digest, run->identity.ids_digest, sizeof header.ids_digest);
    dpamp_status status = put(out, &header, sizeof header);
    sodium_memzero(&header, sizeof header);
    return status;
}

static dpamp_status put_all(writer *out, const dpamp_run *run, const char *plan) {
    crypto_generichash_init(&out->checksum, NULL, 0, DPI_DIGEST_BYTES);
    DPI_TRY(put_header(out, run, strlen(plan)));
    DPI_TRY(put_checksum(out));
    DPI_TRY(put(out, plan, strlen(plan)));
    DPI_TRY(dpi_sections_write(run, put, out));
    DPI_TRY(put_checksum(out));
    DPI_TRY(dpi_noise_write_state(run->noise, put, out));
    return put_checksum(out);
}

static dpamp_status write_state(const dpamp_run *run, dpi_put_bytes emit, void *target) {
    DPI_TRY(dpi_run_check_between_steps(run));
    char *plan = NULL;
    DPI_TRY(dpamp_plan_to_json(run->plan, &plan));
    dpamp_status status = DPAMP_OUT_OF_MEMORY;
    writer *out = DPI_NEW(writer, 1);
    if (out != NULL) {
        out->emit = emit;
        out->target = target;
        status = put_all(out, run, plan);
    }
    dpi_free_secret(out, sizeof *out);
    dpi_free(plan);
    return status;
}

static dpamp_status write_checkpoint(const dpamp_run *run, dpi_put_bytes emit, void *target) {
    if (run->plan->parties > 0) {
        return DPI_FAIL(DPAMP_UNSUPPORTED, "parties",
                        "a party's run is saved in its own file with each message, and a second "
                        "copy could make another message for a step");
    }
    return write_state(run, emit, target);
}

static dpamp_status emit_to_file(void *file, const void *bytes, uint64_t size) {
    return dpi_file_write(file, bytes, size);
}

dpamp_status dpi_checkpoint_append(const dpamp_run *run, dpi_file file) {
    return write_state(run, emit_to_file, &file);
}

static dpamp_status fill_file(const void *run, const dpi_file *file) {
    dpi_file target = *file;
    return write_checkpoint(run, emit_to_file, &target);
}

dpamp_status dpamp_run_save(const dpamp_run *run, const char *path) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(run);
    return dpi_file_save(path, DPAMP_FILE_CHECKPOINT, fill_file, run);
}

typedef struct host_stream {
    dpamp_write_callback write;
    void *user;
} host_stream;

static dpamp_status emit_to_stream(void *target, const void *bytes, uint64_t size) {
    const host_stream *stream = target;
    return stream->write(stream->user, bytes, size) == 0
               ? DPAMP_OK
               : DPI_FAIL(DPAMP_IO_ERROR, "write", "the callback could not write the checkpoint");
}

dpamp_status dpamp_run_to_stream(const dpamp_run *run, dpamp_write_callback write, void *user) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(run);
    DPI_REQUIRE(write);
    return write_checkpoint(run, emit_to_stream, &(host_stream){write, user});
}

dpamp_status dpamp_run_checkpoint_bytes(const dpamp_run *run, uint64_t *size) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(run);
    DPI_REQUIRE(size);
    char *plan = NULL;
    DPI_TRY(dpamp_plan_to_json(run->plan, &plan));
    const uint64_t checksums = 3;
    *size = sizeof(dpi_checkpoint_header) + strlen(plan) + dpi_sections_bytes(run) +
            dpi_noise_state_bytes(run->noise) + checksums * DPI_DIGEST_BYTES;
    dpi_free(plan);
    return DPAMP_OK;
}

static dpamp_status emit_to_buffer(void *target, const void *bytes, uint64_t size) {
    uint8_t **next = target;
    memcpy(*next, bytes, size);
    *next += size;
    return DPAMP_OK;
}

dpamp_status dpamp_run_to_buffer(const dpamp_run *run, void *buffer, uint64_t size) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(buffer);
    uint64_t needed = 0;
    DPI_TRY(dpamp_run_checkpoint_bytes(run, &needed));
    if (size != needed) {
        return DPI_FAIL(DPAMP_INVALID, "size",
                        "size is %" PRIu64 ", but the checkpoint has %" PRIu64 " bytes", size,
                        needed);
    }
    uint8_t *next = buffer;
    return write_checkpoint(run, emit_to_buffer, &next);
}
