#include "run/private_calls.h"

#include "base/memory.h"
#include "clip/record.h"
#include "run/run.h"
#include "run/sum.h"

#include <string.h>

static dpamp_status begin_release(dpamp_run *run) {
    DPI_TRY(dpi_run_check_summed(run));
    return dpi_run_release_own_vote(run);
}

const void *dpamp_private_calls(const char *version) {
    static const dpi_private_calls calls = {
        .last_error = dpi_last_error,
        .allocate = dpi_allocate,
        .free_secret = dpi_free_secret,
        .read_type = dpi_read_type,
        .read_sums_type = dpi_run_read_sums_type,
        .check_tensor = dpi_check_tensor,
        .check_within = dpi_check_within,
        .begin_release = begin_release,
        .prepare = dpi_offload_prepare,
        .commit = dpi_offload_commit,
        .finish = dpi_offload_finish,
        .release = dpi_noise_release,
    };
    if (version == NULL || strcmp(version, DPI_VERSION) != 0) {
        dpi_set_error("", "libdpamp-cuda is of version %.32s, and must match libdpamp's %s",
                      version != NULL ? version : "(none)", DPI_VERSION);
        return NULL;
    }
    return &calls;
}
