#include "run/options.h"

#include "base/limits.h"
#include "base/memory.h"
#include "batch/roster.h"

#include <dpamp/checkpoint.h>
#include <sodium.h>
#include <string.h>

#define MAX_FINGERPRINT_BYTES UINT64_C(1000000000000)

dpamp_run_options dpi_options_or_default(const dpamp_run_options *options) {
    return options != NULL ? *options
                           : (dpamp_run_options){.context = dpi_context_or_default(NULL)};
}

dpamp_status dpamp_run_options_create(dpamp_run_options **options) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(options);
    dpamp_run_options *created = DPI_NEW(dpamp_run_options, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    *created = dpi_options_or_default(NULL);
    *options = created;
    return DPAMP_OK;
}

static void free_labels(const dpi_labels *labels) {
    dpi_free_secret(labels->values, labels->count * sizeof *labels->values);
}

void dpamp_run_options_free(dpamp_run_options *options) {
    if (options != NULL) {
        free_labels(&options->ids);
        free_labels(&options->owners);
        dpi_free(options->tensors);
        dpi_free(options->spent);
        dpi_key_uses_free(options->key.uses);
    }
    dpi_free_secret(options, sizeof *options);
}

dpamp_status dpamp_run_options_set_context(dpamp_run_options *options,
                                           const dpamp_context *context) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(options);
    options->context = dpi_context_or_default(context);
    return DPAMP_OK;
}

dpamp_status dpamp_run_options_set_key(dpamp_run_options *options, const dpamp_key *key) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(options);
    DPI_REQUIRE(key);
    /* A second import of the same bytes must not make the options forget their runs. */
    if (options->key.uses != NULL &&
        sodium_memcmp(options->key.bytes, key->bytes, sizeof key->bytes) == 0) {
        return DPAMP_OK;
    }
    dpi_key_uses_free(options->key.uses);
    options->key = *key;
    options->key.uses = dpi_key_uses_share(key->uses);
    options->has_key = true;
    return DPAMP_OK;
}

dpamp_status dpamp_run_options_set_record_range(dpamp_run_options *options, uint64_t first,
                                                uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(options);
    options->records = (dpi_share){true, {first, count}};
    return DPAMP_OK;
}

static dpamp_status replace_labels(const dpamp_context *context, const char *what,
                                   const uint64_t *values, uint64_t count, dpi_labels *labels) {
    DPI_TRY(dpi_check_memory(context, what, (double)count * sizeof *values));
    uint64_t *copy = DPI_NEW(uint64_t, count);
    if (copy == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    for (uint64_t i = 0; i < count; i++) {
        copy[i] = values[i];
    }
    free_labels(labels);
    *labels = (dpi_labels){copy, count};
    return DPAMP_OK;
}

dpamp_status dpamp_run_options_set_record_ids(dpamp_run_options *options, const uint64_t *ids,
                                              uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(options);
    if (count > 0) {
        DPI_REQUIRE(ids);
    }
    DPI_TRY(dpi_check_count("count", count, 0, DPI_MAX_RECORDS));
    return replace_labels(&options->context, "the record ids", ids, count, &options->ids);
}

dpamp_status dpamp_run_options_set_owners(dpamp_run_options *options, const uint64_t *owners,
                                          uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(options);
    if (count > 0) {
        DPI_REQUIRE(owners);
    }
    DPI_TRY(dpi_check_count("count", count, 0, DPI_MAX_OWNED_EXAMPLES));
    return replace_labels(&options->context, "the owners", owners, count, &options->owners);
}

dpamp_status dpamp_run_options_set_data_fingerprint(dpamp_run_options *options, const void *bytes,
                                                    uint64_t size) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(options);
    DPI_REQUIRE(bytes);
    DPI_TRY(dpi_check_count("size", size, 1, MAX_FINGERPRINT_BYTES));
    crypto_generichash(options->fingerprint.digest, DPI_DIGEST_BYTES, bytes, size, NULL, 0);
    options->fingerprint.is_set = true;
    return DPAMP_OK;
}

dpamp_status dpamp_run_options_trust_data_order(dpamp_run_options *options) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(options);
    options->trusts_order = true;
    return DPAMP_OK;
}

static dpamp_status make_room_for_tensor(dpamp_run_options *options) {
    DPI_TRY(dpi_check_count("tensors", options->tensor_count + 1, 1, DPI_MAX_TENSORS));
    if (options->tensor_count < options->tensor_capacity) {
        return DPAMP_OK;
    }
    size_t capacity = 2 * options->tensor_count + 16;
    dpi_declared_tensor *larger = DPI_NEW(dpi_declared_tensor, capacity);
    if (larger == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    if (options->tensor_count > 0) {
        memcpy(larger, options->tensors, options->tensor_count * sizeof *larger);
    }
    dpi_free(options->tensors);
    options->tensors = larger;
    options->tensor_capacity = capacity;
    return DPAMP_OK;
}

dpamp_status dpamp_run_options_add_tensor(dpamp_run_options *options, uint64_t size,
                                          uint64_t group) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(options);
    DPI_TRY(dpi_check_count("size", size, 1, DPI_MAX_PARAMETERS));
    DPI_TRY(make_room_for_tensor(options));
    options->tensors[options->tensor_count++] = (dpi_declared_tensor){.size = size, .group = group};
    return DPAMP_OK;
}

dpamp_status dpamp_run_options_add_matrix(dpamp_run_options *options, uint64_t rows,
                                          uint64_t columns, uint64_t group) {
    DPI_STANDARD_ARITHMETIC;
    DPI_TRY(dpi_check_count("rows", rows, 1, DPI_MAX_PARAMETERS));
    DPI_TRY(dpi_check_count("columns", columns, 1, DPI_MAX_PARAMETERS / rows));
    DPI_TRY(dpamp_run_options_add_tensor(options, rows * columns, group));
    options->tensors[options->tensor_count - 1].columns = columns;
    return DPAMP_OK;
}

dpamp_status dpamp_run_options_set_slice(dpamp_run_options *options, uint64_t first,
                                         uint64_t count) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(options);
    options->slice = (dpi_share){true, {first, count}};
    return DPAMP_OK;
}

dpamp_status dpamp_run_options_set_physical_size(dpamp_run_options *options, uint64_t size) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(options);
    options->physical_size = size;
    return DPAMP_OK;
}
