#ifndef DPAMP_OPTIMIZE_H
#define DPAMP_OPTIMIZE_H
#endif
