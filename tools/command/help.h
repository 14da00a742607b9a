/* The help and the manual page, both from the tables of commands and flags. */
#ifndef TOOLS_HELP_H
#define TOOLS_HELP_H

#include "commands.h"

void print_overview(void);
void print_command_help(const command *chosen);

/* In roff. */
void print_manual(void);

/* The tables of commands and flags in docs/reference/command.md. */
void print_markdown(void);

#endif
