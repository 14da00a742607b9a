#ifndef TESTS_CLIP_MARGIN_H
#define TESTS_CLIP_MARGIN_H

/* What is left of the clip norm for a host that sums in floating point. */
#define HOST_MARGIN (1 / (1 + 0x1p-10))

#endif
