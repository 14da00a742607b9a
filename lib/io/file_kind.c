#include "io/file_kind.h"

#include "base/limits.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static const char CHECKPOINT_START[] = "DPAMPCKP";
static const char PARTY_START[] = "DPAMPPTY";

static const char *const NAMES[] = {
    [DPAMP_FILE_OTHER] = "file of another kind",
    [DPAMP_FILE_PLAN] = "plan",
    [DPAMP_FILE_LEDGER] = "ledger",
    [DPAMP_FILE_TALLY] = "tally",
    [DPAMP_FILE_CHECKPOINT] = "checkpoint",
    [DPAMP_FILE_PARTY] = "party's state",
};

/* Ledgers and tallies hold plans, and an editor may have put their keys in any order. */
dpamp_file_kind dpi_file_kind_of_text(const char *text) {
    if (strstr(text, "\"dpamp-ledger\"") != NULL) {
        return DPAMP_FILE_LEDGER;
    }
    if (strstr(text, "\"dpamp-tally\"") != NULL) {
        return DPAMP_FILE_TALLY;
    }
    return strstr(text, "\"dpamp-plan\"") != NULL ? DPAMP_FILE_PLAN : DPAMP_FILE_OTHER;
}

/* No more of a checkpoint or a party's state is read than its start, which holds no secret. */
static dpamp_status read_kind(const dpi_file *file, dpamp_file_kind *kind) {
    char start[sizeof CHECKPOINT_START] = "";
    uint64_t got = 0;
    DPI_TRY(dpi_file_read(file, start, sizeof start - 1, &got));
    bool is_party = strcmp(start, PARTY_START) == 0;
    if (is_party || strcmp(start, CHECKPOINT_START) == 0) {
        *kind = is_party ? DPAMP_FILE_PARTY : DPAMP_FILE_CHECKPOINT;
        return DPAMP_OK;
    }
    struct stat facts;
    if (fstat(file->descriptor, &facts) != 0) {
        return dpi_file_error("read", file->path);
    }
    uint64_t most = (uint64_t)facts.st_size < DPI_MAX_LEDGER_BYTES ? (uint64_t)facts.st_size
                                                                   : DPI_MAX_LEDGER_BYTES;
    char *text = DPI_NEW(char, sizeof start + most);
    if (text == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    memcpy(text, start, got);
    dpamp_status status = dpi_file_read(file, text + got, most, &got);
    *kind = dpi_file_kind_of_text(text);
    dpi_free(text);
    return status;
}

dpamp_status dpi_file_protect_other_kinds(const char *path, dpamp_file_kind kind) {
    dpi_file file = {open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path};
    if (file.descriptor < 0) {
        return errno == ENOENT ? DPAMP_OK : dpi_file_error("check what would be replaced in", path);
    }
    dpamp_file_kind found = DPAMP_FILE_OTHER;
    dpamp_status status = read_kind(&file, &found);
    dpi_file_close(&file);
    if (status == DPAMP_OK && found != DPAMP_FILE_OTHER && found != kind) {
        return DPI_FAIL(DPAMP_INVALID, "path",
                        "%.300s holds a %s, which saving a %s would destroy: choose another name",
                        path, NAMES[found], NAMES[kind]);
    }
    return status;
}
