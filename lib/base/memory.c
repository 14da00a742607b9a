#include "base/memory.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __linux__
#define IS_LINUX true
#else
#define IS_LINUX false
#endif

enum {
    ALIGNMENT = 64,
    PAGE = 4096,
    POPULATE_WRITE = 23 /* Linux's number, which C libraries before 2022 do not name */
};

/* One call maps fresh pages several times faster than a fault for each. It is only advice. */
static void map_pages(char *memory, size_t bytes) {
    if (IS_LINUX && bytes >= (size_t)4 * PAGE) {
        size_t skipped = -(uintptr_t)memory % PAGE;
        (void)madvise(memory + skipped, (bytes - skipped) / PAGE * PAGE, POPULATE_WRITE);
    }
}

void *dpi_allocate(uint64_t count, size_t size) {
    size_t bytes = 0;
    void *memory = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 2) {
        memory = aligned_alloc(ALIGNMENT, (bytes / ALIGNMENT + 1) * ALIGNMENT);
    }
    if (memory == NULL) {
        dpi_set_error("", "could not allocate %.0f bytes", (double)count * (double)size);
        return NULL;
    }
    map_pages(memory, bytes);
    return memset(memory, 0, bytes);
}

void dpi_free(void *memory) {
    free(memory);
}

void dpi_free_secret(void *memory, size_t bytes) {
    if (memory != NULL) {
        sodium_memzero(memory, bytes);
    }
    free(memory);
}

void dpamp_buffer_free(void *buffer) {
    dpi_free(buffer);
}
