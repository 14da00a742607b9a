/* NAME.partial, where a save builds the new file. Its lock makes saves to one name take turns. */
#ifndef DPI_IO_FILE_PARTIAL_H
#define DPI_IO_FILE_PARTIAL_H

#include "io/file.h"

#include <sys/types.h>

/* Gives `file` the descriptor of a new, locked file, to read and write. It waits for another
 * writer, and removes what a killed one left, unless that is of another kind. */
dpamp_status dpi_partial_create(const char *partial, dpamp_file_kind kind, mode_t mode,
                                dpi_file *file);

/* Unlocks it too. Rename or remove it first. */
void dpi_partial_close(int descriptor);

/* Finds whether it could be created, and leaves alone one that exists. Errors name `path`. */
dpamp_status dpi_partial_try(const char *partial, dpamp_file_kind kind, const char *path);

#endif
