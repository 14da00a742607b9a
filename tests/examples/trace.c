/* Linked into a copy of mpi_train with the linker's --wrap, to show the tests what the real
 * one keeps secret. Each rank writes lines of numbers to its own file in the folder "trace". */
#include <dpamp/dpamp.h>
#include <errno.h>
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WRAPS(name)                                                                                \
    __typeof__(dpamp_##name) real_##name __asm__("__real_dpamp_" #name);                           \
    __typeof__(dpamp_##name) traced_##name __asm__("__wrap_dpamp_" #name)

WRAPS(run_next_batch);
WRAPS(run_release_float);
WRAPS(run_save);

static FILE *start_line(const char *event, uint64_t step) {
    static FILE *file;
    if (file == NULL) {
        char path[32];
        int rank = 0;
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        (void)snprintf(path, sizeof path, "trace/%d", rank);
        file = fopen(path, "w");
    }
    if (file == NULL) {
        abort();
    }
    (void)fprintf(file, "\n%s %" PRIu64, event, step);
    return file;
}

static void write_slots(const char *event, uint64_t step, const int64_t *slots, uint64_t count) {
    FILE *file = start_line(event, step);
    for (uint64_t i = 0; i < count; i++) {
        (void)fprintf(file, " %" PRId64, slots[i]);
    }
}

dpamp_status traced_run_next_batch(dpamp_run *run, const int64_t **slots, uint64_t *count) {
    dpamp_status status = real_run_next_batch(run, slots, count);
    write_slots("batch", dpamp_run_step(run) - 1, *slots, *count);
    return status;
}

/* Releases zeros in place of the sums, whose last bits depend on the ranks: the update is then the
 * noise alone. */
dpamp_status traced_run_release_float(dpamp_run *run, uint64_t first, uint64_t count,
                                      const double *sums, float *update) {
    (void)sums;
    double *zeros = calloc(count + 1, sizeof *zeros);
    dpamp_status status = real_run_release_float(run, first, count, zeros, update);
    free(zeros);
    FILE *file = start_line("noise", dpamp_run_step(run) - 1);
    (void)fprintf(file, " %" PRIu64, first);
    for (uint64_t i = 0; i < count; i++) {
        (void)fprintf(file, " %.9g", update[i]);
    }
    return status;
}

static void keep(const char *name, uint64_t step) {
    char path[64];
    char copy[64];
    (void)snprintf(path, sizeof path, "state/%s", name);
    (void)snprintf(copy, sizeof copy, "%s-%" PRIu64, name, step);
    if (link(path, copy) != 0 && errno != EEXIST) {
        abort();
    }
}

/* Keeps the first files that the folder "state" held at each step, as a crash would leave them. */
dpamp_status traced_run_save(const dpamp_run *run, const char *path) {
    dpamp_status status = real_run_save(run, path);
    keep("weights", dpamp_run_step(run));
    keep("checkpoint", dpamp_run_step(run));
    return status;
}
