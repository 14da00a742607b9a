/* Tells the library's files apart. It parses nothing, so that it also knows a damaged file. */
#ifndef DPI_IO_FILE_KIND_H
#define DPI_IO_FILE_KIND_H

#include "io/file.h"

dpamp_file_kind dpi_file_kind_of_text(const char *text);

/* Fails if `path` holds one of the library's kinds other than `kind`, or cannot be read. */
dpamp_status dpi_file_protect_other_kinds(const char *path, dpamp_file_kind kind);

#endif
