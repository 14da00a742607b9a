/* The flags that say whom a ledger protects. */
#ifndef TOOLS_PEOPLE_FLAGS_H
#define TOOLS_PEOPLE_FLAGS_H

#include "flags.h"

#include <dpamp/people.h>

/* Without a plan, these describe the ledger. */
#define RELATION_FLAGS (WITH(GROUP_SIZE) | WITH(NEIGHBOURS) | WITH(UNIT))

void set_relation(const arguments *flags, dpamp_accountant *accountant);

#endif
