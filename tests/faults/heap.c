#include "faults/heap.h"

#include "faults/digest.h"

#include <check.h>
#include <errno.h>
#include <json.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MOST_BLOCKS = 1 << 16
};

static struct {
    void *start;
    size_t size;
} blocks[MOST_BLOCKS];
static size_t block_count;
static uint64_t held;
static uint64_t peak;
static bool (*refusal)(void);

typedef void *allocator(size_t, size_t);
typedef void *mapper(void *, size_t, int, int, int, off_t);
allocator watched_allocate __asm__("__wrap_aligned_alloc");
allocator real_allocate __asm__("__real_aligned_alloc");
mapper watched_map __asm__("__wrap_mmap64");
mapper real_map __asm__("__real_mmap64");
void watched_free(void *start) __asm__("__wrap_free");
void real_free(void *start) __asm__("__real_free");
int watched_unmap(void *start, size_t size) __asm__("__wrap_munmap");
int real_unmap(void *start, size_t size) __asm__("__real_munmap");

static bool is_refused(void) {
    if (refusal == NULL || !refusal()) {
        return false;
    }
    errno = ENOMEM;
    return true;
}

static void *remembered(void *start, size_t size) {
    if (block_count == MOST_BLOCKS || start == NULL || start == MAP_FAILED) {
        ck_abort_msg("no room for a block of %zu bytes", size);
    }
    blocks[block_count].start = start;
    blocks[block_count++].size = size;
    held += size;
    peak = held > peak ? held : peak;
    return start;
}

/* The test's own blocks pass through here too, and are not found. */
static void forget(const void *start) {
    for (size_t i = start != NULL ? block_count : 0; i-- > 0;) {
        if (blocks[i].start == start) {
            held -= blocks[i].size;
            memmove(&blocks[i], &blocks[i + 1], (--block_count - i) * sizeof *blocks);
            blocks[block_count].start = NULL;
            return;
        }
    }
}

void *watched_allocate(size_t alignment, size_t size) {
    return is_refused() ? NULL : remembered(real_allocate(alignment, size), size);
}

void watched_free(void *start) {
    forget(start);
    real_free(start);
}

void *watched_map(void *hint, size_t size, int access, int flags, int file, off_t offset) {
    return is_refused() ? MAP_FAILED
                        : remembered(real_map(hint, size, access, flags, file, offset), size);
}

int watched_unmap(void *start, size_t size) {
    forget(start);
    return real_unmap(start, size);
}

/* json-c has no hook for its allocator, so its constructors are refused whole. tests/io/json.c
 * fails its single allocations. */
#define WATCH(name, parameters, arguments)                                                         \
    json_object *real_##name parameters __asm__("__real_json_object_new_" #name);                  \
    json_object *watched_##name parameters __asm__("__wrap_json_object_new_" #name);               \
    json_object *watched_##name parameters {                                                       \
        return is_refused() ? NULL : real_##name arguments;                                        \
    }

WATCH(object, (void), ())
WATCH(array, (void), ())
WATCH(string, (const char *text), (text))
WATCH(int64, (int64_t number), (number))
WATCH(double_s, (double number, const char *text), (number, text))

void heap_set_refusal(bool (*refuses)(void)) {
    refusal = refuses;
}

uint64_t heap_bytes(void) {
    return held;
}

uint64_t heap_take_peak(void) {
    uint64_t taken = peak;
    peak = held;
    return taken;
}

uint64_t heap_digest(void) {
    uint64_t digest = 0;
    for (size_t i = 0; i < block_count; i++) {
        digest_bytes(&digest, &blocks[i], sizeof blocks[i]);
        digest_bytes(&digest, blocks[i].start, blocks[i].size);
    }
    return digest;
}
