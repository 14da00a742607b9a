#ifndef DPAMP_DIVISOR_H
#define DPAMP_DIVISOR_H
#endif
