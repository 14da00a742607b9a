#include "numeric/fft_plan.h"

const dpi_fft_method *const dpi_fft_for_long_transforms = &dpi_fft_builtin;
