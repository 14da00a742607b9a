/* Watches, and on demand refuses, what the library allocates: the linker sends its calls of
 * aligned_alloc, free, mmap and munmap here. For one thread only. */
#ifndef TESTS_FAULTS_HEAP_H
#define TESTS_FAULTS_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `refuses` is asked before each allocation, and each JSON value that is made. */
void heap_set_refusal(bool (*refuses)(void));

uint64_t heap_bytes(void);

/* The most bytes held at once since this was last called. */
uint64_t heap_take_peak(void);

/* Of the place and content of every block that is held. */
uint64_t heap_digest(void);

#endif
