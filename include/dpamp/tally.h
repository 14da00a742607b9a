#ifndef DPAMP_TALLY_H
#define DPAMP_TALLY_H
#endif
