#ifndef DPAMP_CLIP_H
#define DPAMP_CLIP_H
#endif
