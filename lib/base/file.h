/* Reading files, and replacing them so that a crash leaves the old one or the new one. Nothing is
 * buffered here, so no copy of a secret is left in memory. Every error names the path. */
#ifndef DPI_BASE_FILE_H
#define DPI_BASE_FILE_H

#include "base/status.h"

typedef struct dpi_file {
    int descriptor;
    const char *path;
} dpi_file;

/* For reading. `path` must outlast the file. */
dpamp_status dpi_file_open(const char *path, dpi_file *file);
void dpi_file_close(const dpi_file *file);

/* `got` is less than `size` only at the end of the file. */
dpamp_status dpi_file_read(const dpi_file *file, void *bytes, uint64_t size, uint64_t *got);

/* Reads a whole file or pipe of at most `limit` bytes. Free `bytes` with dpi_free. */
dpamp_status dpi_file_read_all(const char *path, uint64_t limit, char **bytes, uint64_t *size);

dpamp_status dpi_file_write(const dpi_file *file, const void *bytes, uint64_t size);

typedef enum dpi_file_access {
    DPI_FILE_PUBLIC, /* what both the umask and the file replaced allow */
    DPI_FILE_OWNER_ONLY
} dpi_file_access;

/* Calls dpi_file_write as often as it likes. */
typedef dpamp_status (*dpi_file_writer)(const void *source, const dpi_file *file);

/* Has `writer` fill PATH.partial, flushes that to the disk and renames it. A symbolic link is
 * followed. A partial file left by a killed process is removed by the next call. */
dpamp_status dpi_file_replace(const char *path, dpi_file_access access, dpi_file_writer writer,
                              const void *source);

#endif
