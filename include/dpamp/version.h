/** @file
 * The version of these headers, for `#if`. dpamp_version() gives that of the library at run time.
 *
 * Headers before 0.3.0 define none of these macros, so `#if` reads them as 0.
 */
#ifndef DPAMP_VERSION_H
#define DPAMP_VERSION_H

#include <dpamp/status.h>

/** The first of the version's three numbers. */
#define DPAMP_VERSION_MAJOR 0

/** The second, which a release that adds functions raises. */
#define DPAMP_VERSION_MINOR 3

/** The third. */
#define DPAMP_VERSION_PATCH 0

#endif
