#include "state.h"

#include "logistic.h"
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

uint64_t load_weights(const settings *flags, float *weights) {
    if (flags->state == NULL) {
        return 0;
    }
    char path[PATH_MAX];
    join_path(flags->state, "weights", path);
    FILE *file = fopen(path, "rb");
    if (file == NULL) {
        if (errno != ENOENT) {
            fail("could not open %s: %s", path, strerror(errno));
        }
        return 0;
    }
    uint64_t step = 0;
    if (fread(&step, sizeof step, 1, file) != 1 ||
        fread(weights, sizeof *weights, PARAMETERS, file) != PARAMETERS || fclose(file) != 0) {
        fail("%s is cut short", path);
    }
    return step;
}

dpamp_run *resume_run(const settings *flags, uint64_t step, const dpamp_plan *plan,
                      uint64_t records, const dpamp_run_options *options) {
    char path[PATH_MAX];
    join_path(flags->state, "checkpoint", path);
    dpamp_checkpoint *checkpoint = NULL;
    dpamp_run *run = NULL;
    check(dpamp_checkpoint_load(NULL, path, &checkpoint));
    check(dpamp_checkpoint_resume(checkpoint, step, plan, records, PARAMETERS, options, &run));
    dpamp_checkpoint_free(checkpoint);
    return run;
}

/* A crash leaves the old weights or the new. Syncing the folder keeps a power cut from undoing the
 * rename after the checkpoint has moved on. */
void save_weights(const char *state, uint64_t step, const float *weights) {
    char partial[PATH_MAX];
    char path[PATH_MAX];
    join_path(state, "weights.partial", partial);
    join_path(state, "weights", path);
    FILE *file = mkdir(state, 0700) == 0 || errno == EEXIST ? fopen(partial, "wb") : NULL;
    int folder = file != NULL ? open(state, O_RDONLY) : -1;
    if (folder < 0 || fwrite(&step, sizeof step, 1, file) != 1 ||
        fwrite(weights, sizeof *weights, PARAMETERS, file) != PARAMETERS || fflush(file) != 0 ||
        fsync(fileno(file)) != 0 || fclose(file) != 0 || rename(partial, path) != 0 ||
        fsync(folder) != 0 || close(folder) != 0) {
        fail("could not write %s: %s", path, strerror(errno));
    }
}

void save_if_due(const settings *flags, const dpamp_run *run, const float *weights) {
    uint64_t step = dpamp_run_step(run);
    bool is_last = step == dpamp_plan_steps(dpamp_run_plan(run));
    if (flags->state != NULL && (step % flags->save_every == 0 || is_last)) {
        /* Weights first: an older checkpoint resumes at a later step, but not the reverse. */
        save_weights(flags->state, step, weights);
        char path[PATH_MAX];
        join_path(flags->state, "checkpoint", path);
        check(dpamp_run_save(run, path));
    }
}
