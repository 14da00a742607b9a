/* Saving a ledger adds to its file. */
#include "base/memory.h"
#include "io/file.h"
#include "ledger/accountant.h"

#include <string.h>

/* A file that cannot be read may still hold spending, so it is never replaced. */
static dpamp_status merge_with_file(const dpamp_accountant *ledger, const char *path,
                                    dpamp_accountant *merged) {
    dpamp_accountant *stored = NULL;
    DPI_TRY(dpi_file_is_blank(path) ? dpamp_accountant_create(NULL, &stored)
                                    : dpamp_accountant_load(NULL, path, &stored));
    dpamp_status status = dpi_ledger_merge(stored, ledger, merged);
    dpamp_accountant_free(stored);
    if (status != DPAMP_OK) {
        dpi_locate_error("%s", path);
    }
    return status;
}

/* This runs under the file's lock, so nobody saves between its reading and the file's change. */
static dpamp_status write_merged(const void *ledger, const dpi_file *file) {
    dpamp_accountant *merged = NULL;
    DPI_TRY(dpamp_accountant_create(NULL, &merged));
    char *text = NULL;
    dpamp_status status = merge_with_file(ledger, file->path, merged);
    if (status == DPAMP_OK) {
        status = dpamp_accountant_to_json(merged, &text);
    }
    if (status == DPAMP_OK) {
        status = dpi_file_write(file, text, strlen(text));
    }
    dpi_free(text);
    dpamp_accountant_free(merged);
    return status;
}

dpamp_status dpamp_accountant_save(const dpamp_accountant *accountant, const char *path) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(accountant);
    return dpi_file_save(path, DPAMP_FILE_LEDGER, write_merged, accountant);
}
