/* The complex transform by FFTW. The build gives the library a copy of its own, so the host's
 * plans, wisdom and threads never meet ours.
 *
 * Its error is assumed, not proven: a stage of butterflies with accurate twiddle factors errs by
 * under 7 units of round-off (Higham, Accuracy and Stability of Numerical Algorithms, theorem
 * 24.2). */
#include "numeric/fft_plan.h"

#include <fftw3.h>
#include <pthread.h>

/* Of FFTW's calls, only execution is safe in several threads. */
static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER;
static int64_t live_plans;

static void lock_planner(void) {
    pthread_mutex_lock(&planner);
}

static void unlock_planner(void) {
    pthread_mutex_unlock(&planner);
}

/* A fork waits for the planner, so that the child finds it whole and unlocked. The C library drops
 * these handlers when ours is unloaded. */
__attribute__((constructor)) static void guard_forks(void) {
    pthread_atfork(lock_planner, unlock_planner, unlock_planner);
}

/* Or each dlclose would leak the planner. At exit, another thread may still be in a query. */
__attribute__((destructor)) static void free_planner(void) {
    if (pthread_mutex_trylock(&planner) == 0) {
        if (live_plans == 0) {
            fftw_cleanup();
        }
        unlock_planner();
    }
}

static void *create(int64_t count, dpi_complex *input, dpi_complex *output) {
    lock_planner();
    fftw_plan plan = fftw_plan_dft_1d((int)count, (fftw_complex *)input, (fftw_complex *)output,
                                      FFTW_FORWARD, FFTW_ESTIMATE);
    live_plans += plan != NULL;
    unlock_planner();
    return plan;
}

static void free_plan(void *plan) {
    lock_planner();
    fftw_destroy_plan(plan);
    live_plans--;
    unlock_planner();
}

static void execute(const void *plan) {
    fftw_execute((fftw_plan)plan);
}

static const dpi_fft_method fftw = {create, free_plan, execute};
const dpi_fft_method *const dpi_fft_for_long_transforms = &fftw;
