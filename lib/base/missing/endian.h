/* For a C library with no <endian.h>, such as that of macOS. */
#ifndef DPI_BASE_MISSING_ENDIAN_H
#define DPI_BASE_MISSING_ENDIAN_H

#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "a big-endian machine needs its C library's <endian.h>"
#endif

#define htole32(value) ((uint32_t)(value))
#define htole64(value) ((uint64_t)(value))
#define htobe32(value) __builtin_bswap32(value)
#define htobe64(value) __builtin_bswap64(value)
#define le32toh htole32
#define le64toh htole64
#define be32toh htobe32
#define be64toh htobe64

#endif
