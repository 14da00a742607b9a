/* The file that --ledger names. */
#ifndef TOOLS_LEDGER_FILE_H
#define TOOLS_LEDGER_FILE_H

#include "flags.h"

#include <dpamp/accountant.h>

/* Its ledger is empty without --ledger, and with --create. With `will_spend`, a file that could
 * not be saved is refused at once. */
dpamp_accountant *open_ledger(const arguments *flags, const dpamp_context *context,
                              bool will_spend);

void save_ledger(const arguments *flags, const dpamp_accountant *accountant);

#endif
