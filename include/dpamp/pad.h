#ifndef DPAMP_PAD_H
#define DPAMP_PAD_H
#endif
