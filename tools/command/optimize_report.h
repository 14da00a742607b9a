/* What optimize shows of a ranking. */
#ifndef TOOLS_OPTIMIZE_REPORT_H
#define TOOLS_OPTIMIZE_REPORT_H

#include "commands.h"

#include <dpamp/optimize.h>

/* The winner, then the other candidates and the trade-offs. */
void report_ranking(const job *work, const dpamp_ranking *ranking);

#endif
