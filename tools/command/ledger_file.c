#include "ledger_file.h"

#include "fail.h"
#include "terminal.h"

#include <dpamp/file.h>
#include <unistd.h>

dpamp_accountant *open_ledger(const arguments *flags, const dpamp_context *context,
                              bool will_spend) {
    if (will_spend) {
        const char *path = text_of(flags, FLAG_LEDGER);
        /* A misspelt name must not pass for a ledger on which nothing is spent. */
        bool exists = access(path, F_OK) == 0;
        if (exists == has(flags, FLAG_CREATE)) {
            refuse("--ledger: %s %s", path,
                   exists ? "exists; leave --create out to add to it"
                          : "does not exist; add --create to start it");
        }
        require_of(FLAG_LEDGER, dpamp_check_save_path(path, DPAMP_FILE_LEDGER));
    }
    dpamp_accountant *accountant = NULL;
    if (has(flags, FLAG_LEDGER) && !has(flags, FLAG_CREATE)) {
        const char *path = text_of(flags, FLAG_LEDGER);
        require_of(FLAG_LEDGER, dpamp_accountant_load(context, path, &accountant));
    } else {
        require(dpamp_accountant_create(context, &accountant));
    }
    return accountant;
}

void save_ledger(const arguments *flags, const dpamp_accountant *accountant) {
    hold_interrupt();
    require_of(FLAG_LEDGER, dpamp_accountant_save(accountant, text_of(flags, FLAG_LEDGER)));
    remember_saved("; but the spending is recorded in the ledger, so do not repeat the command");
    release_interrupt();
}
