#ifndef DPAMP_SAMPLER_H
#define DPAMP_SAMPLER_H
#endif
