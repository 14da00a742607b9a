#ifndef DPAMP_PADDER_H
#define DPAMP_PADDER_H
#endif
