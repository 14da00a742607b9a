#ifndef DPAMP_NOISE_H
#define DPAMP_NOISE_H
#endif
