/* What the fuzz targets share. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <dpamp/dpamp.h>
#include <stddef.h>

/* libFuzzer's interface. Each target defines the first two. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

void expect_true(bool holds, const char *claim);

#define EXPECT(claim) expect_true(claim, #claim)

/* Whether a call succeeded. One that did not must blame its input, and say why. */
bool is_accepted(dpamp_status status);

/* How many inputs were accepted by their reader. */
extern uint64_t inputs_loaded;

/* One thread and 1 MiB, so that large jobs are refused and not done. */
const dpamp_context *small_context(void);

/* Edits the JSON's members, which changes of single bytes seldom do without breaking its syntax. */
size_t mutate_json(uint8_t *data, size_t size, size_t room, unsigned seed);

typedef struct json_format {
    dpamp_status (*read)(const char *text, uint64_t size, void **handle);
    dpamp_status (*write)(const void *handle, char **text);
    void (*compare)(void *first, void *again);
    void (*free)(void *handle);
} json_format;

/* Reads the input as if its checksums were right. If it loads, what is written from it must load
 * with no such help, write the same text, and pass `compare`. */
void round_trip(const json_format *format, const uint8_t *data, size_t size);

#endif
