#ifndef DPAMP_PLD_H
#define DPAMP_PLD_H
#endif
