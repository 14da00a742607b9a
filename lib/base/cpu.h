/* Run-time choice of vector kernels.
 *
 * A file named *_kernel.c is compiled once for each instruction set. It defines
 * DPI_KERNEL(name), its header declares DPI_DECLARE_KERNEL(type, name, parameters), and callers
 * write DPI_DISPATCH(context->isa, name)(arguments). */
#ifndef DPI_BASE_CPU_H
#define DPI_BASE_CPU_H

/* Each level includes those before it. */
typedef enum dpi_isa {
    DPI_ISA_BASELINE,
    DPI_ISA_AVX2,
    DPI_ISA_AVX512
} dpi_isa;

dpi_isa dpi_best_isa(void);

#define DPI_JOIN_TOKENS(name, isa) name##_##isa
#define DPI_JOIN(name, isa) DPI_JOIN_TOKENS(name, isa)
#define DPI_KERNEL(name) DPI_JOIN(name, DPI_KERNEL_ISA)

#define DPI_DECLARE_KERNEL(type, name, ...)                                                        \
    type name##_baseline(__VA_ARGS__);                                                             \
    type name##_avx2(__VA_ARGS__);                                                                 \
    type name##_avx512(__VA_ARGS__)

#ifdef __x86_64__
#define DPI_DISPATCH(isa, name)                                                                    \
    ((isa) == DPI_ISA_AVX512 ? name##_avx512                                                       \
     : (isa) == DPI_ISA_AVX2 ? name##_avx2                                                         \
                             : name##_baseline)
#else
#define DPI_DISPATCH(isa, name) ((void)(isa), name##_baseline)
#endif

/* The width of a vector register in the file being compiled. */
#if defined(__AVX512F__)
#define DPI_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define DPI_VECTOR_BYTES 32
#else
#define DPI_VECTOR_BYTES 16
#endif

#endif
