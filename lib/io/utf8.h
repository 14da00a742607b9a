#ifndef DPI_IO_UTF8_H
#define DPI_IO_UTF8_H

/* The first byte that is not valid UTF-8, or else the text's terminator. */
const char *dpi_utf8_end(const char *text);

#endif
