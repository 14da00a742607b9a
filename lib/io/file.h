/* Reading files, and saving them as dpamp/file.h says. Nothing is
 * buffered here, so no copy of a secret is left in memory. Every error names the path. */
#ifndef DPI_IO_FILE_H
#define DPI_IO_FILE_H

#include "base/status.h"

#include <dpamp/file.h>

typedef struct dpi_file {
    int descriptor;
    const char *path;
} dpi_file;

/* "could not ACTION PATH", with the reason that errno gives. */
dpamp_status dpi_file_error(const char *action, const char *path);

/* For reading. `path` must outlast the file. */
dpamp_status dpi_file_open(const char *path, dpi_file *file);
void dpi_file_close(const dpi_file *file);

/* Whether it is absent or empty. */
bool dpi_file_is_blank(const char *path);

/* `got` is less than `size` only at the end of the file. */
dpamp_status dpi_file_read(const dpi_file *file, void *bytes, uint64_t size, uint64_t *got);

/* Reads a whole file or pipe of at most `limit` bytes. Free `bytes` with dpi_free. */
dpamp_status dpi_file_read_all(const char *path, uint64_t limit, char **bytes, uint64_t *size);

dpamp_status dpi_file_write(const dpi_file *file, const void *bytes, uint64_t size);

/* Calls dpi_file_write as often as it likes. Meanwhile the file's path still leads to the old
 * content, which no other save can change. */
typedef dpamp_status (*dpi_file_writer)(const void *source, const dpi_file *file);

/* Saves what `writer` writes. */
dpamp_status dpi_file_save(const char *path, dpamp_file_kind kind, dpi_file_writer writer,
                           const void *source);

/* Fails unless the last save to `path`, by any process, will outlast a power cut. */
dpamp_status dpi_file_make_durable(const char *path);

/* Saves a JSON document, whose kind is read from the text. */
dpamp_status dpi_file_save_text(const char *path, const char *text);

#endif
