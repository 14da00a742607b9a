#ifndef DPAMP_RUN_H
#define DPAMP_RUN_H
#endif
