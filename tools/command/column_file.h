/* A list of numbers in a file, as programs and spreadsheets write it. */
#ifndef TOOLS_COLUMN_FILE_H
#define TOOLS_COLUMN_FILE_H

#include "flags.h"

/* The numbers in the file that the flag names, with commas between; to be freed. The file has one
 * column, or one row with commas, semicolons or tabs. Either may be a JSON array. Empty lines,
 * comments that start with #, and one heading are skipped. Any other cell must be a number. */
char *read_column(const arguments *flags, flag which);

#endif
