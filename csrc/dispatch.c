/* Finds the kernels that this processor can run. Compiled once, for the baseline. */
#include "fastol.h"

extern const fo_kernels fo_kernels_baseline, fo_kernels_avx2, fo_kernels_avx512;

const fo_kernels *fo_supported_kernels(int index) {
#ifdef FO_X86_KERNELS
    /* These also check that the operating system saves the wide registers. */
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
    if (avx512 && index-- == 0) return &fo_kernels_avx512;
    if (avx2 && index-- == 0) return &fo_kernels_avx2;
#endif
    return index == 0 ? &fo_kernels_baseline : NULL;
}
