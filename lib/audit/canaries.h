#ifndef DPI_AUDIT_CANARIES_H
#define DPI_AUDIT_CANARIES_H

#include "base/status.h"

#define DPI_MAX_CANARIES UINT64_C(1000000000)

#endif
