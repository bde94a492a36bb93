/* `vec` holds LANES doubles and takes C's arithmetic operators. What has no operator comes from
 * one short header per instruction set, so the kernels are written once for every width.
 *
 * Each of those headers gives:
 *   vsplat(x)                     x in every lane
 *   vless, vless_equal            masks; a comparison with NaN is false
 *   vany(mask), vall(mask)
 *   vselect(mask, a, b)           a where the mask is set, else b
 *   vadd_where(mask, a, b)        a + b where the mask is set, else a
 *   vmin(a, b), vmax(a, b)        b if either is NaN
 *   vsqrt(a), vover_sqrt(a, b)    √a and a/√b
 *   in_register(a)                a
 *   vsum, vlowest, vhighest       over the lanes
 *   vfold(how, rows)              lane i is the sum, lowest or highest of rows[i]
 *   vload_part, vstore_part       fewer than LANES numbers, touching no others */
#ifndef FO_VEC_H
#define FO_VEC_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline, unused))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* Every kernel is compiled once per instruction set, so external names carry its suffix. */
#define PASTE_(a, b) a##_##b
#define PASTE(a, b) PASTE_(a, b)
#define PER_ISA(name) PASTE(name, FO_ISA)

/* Unlike fmin and fmax, these are one instruction. They give b if either is NaN. */
INLINE double lesser(double a, double b) { return a < b ? a : b; }
INLINE double greater(double a, double b) { return a > b ? a : b; }
INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

typedef enum { SUM, LOWEST, HIGHEST } folding;
#define VCOMBINE(how, a, b)                                                                        \
    (how == SUM ? (vec)(a) + (vec)(b) : how == LOWEST ? vmin(a, b) : vmax(a, b))

#if defined(FO_ISA_avx512)
#include "avx512.h"
#elif defined(FO_ISA_avx2)
#include "avx2.h"
#else
#include "baseline.h"
#endif

typedef uint64_t vbits __attribute__((vector_size(sizeof(vec))));
typedef double unaligned_vec __attribute__((vector_size(sizeof(vec)), aligned(sizeof(double))));

#define VZERO vsplat(0)
/* Starts a short sum: the compiler may drop an addition of −0, but not one of +0. */
#define NOTHING vsplat(-0.0)

INLINE vec vabs(vec a) { return (vec)((vbits)a & (UINT64_MAX >> 1)); }

/* Visits the vectors k = 0, 1, … that cover n numbers. */
#define EACH_VECTOR(k, n) for (int64_t k = 0; k * LANES < (n); k++)

/* A loop of constant length, unrolled so that the arrays it indexes can live in registers. */
#define UNROLLED(i, count) _Pragma("GCC unroll 16") for (int i = 0; i < (count); i++)
#define EACH_LANE(lane) UNROLLED(lane, LANES)

/* Runs a statement for j = 0, 1, … below n, with `half` 0 and 1 in turn, so that two sums can
 * each wait for half as many additions. */
#define BY_HALVES(j, half, n, ...)                                                                 \
    do {                                                                                           \
        int64_t pair = 0;                                                                          \
        for (; pair + 1 < (n); pair += 2)                                                          \
            UNROLLED(half, 2) {                                                                    \
                const int64_t j = pair + half;                                                     \
                __VA_ARGS__;                                                                       \
            }                                                                                      \
        if (pair < (n)) {                                                                          \
            const int64_t j = pair, half = 0;                                                      \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

/* Runs a statement for each vector k of n numbers, compiled twice: with `end` just past vector k,
 * so that vload(…, k, end, …) needs no test, and with end = n for a last, partial vector. */
#define FOR_VECTORS(k, end, n, ...)                                                                \
    do {                                                                                           \
        int64_t k = 0;                                                                             \
        for (; (k + 1) * LANES <= (n); k++) {                                                      \
            const int64_t end = (k + 1) * LANES;                                                   \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        if (k * LANES < (n)) {                                                                     \
            const int64_t end = k * LANES + ((n) & (LANES - 1));                                   \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

/* In numbers: far enough ahead for them to arrive from memory in time. */
#define PREFETCH_DISTANCE 1024

/* Asks for memory that a later round will read. Any address is safe. */
INLINE void prefetch(const double *base, int64_t ahead) {
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)ahead * sizeof(double)), 0, 2);
}

/* The same for memory that this round will read in a moment. */
INLINE void prefetch_near(const double *base, int64_t ahead) {
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)ahead * sizeof(double)));
}

INLINE int64_t vectors_for(int64_t n) { return (n + LANES - 1) / LANES; }

/* Vector k of an array of n numbers, with `fill` in the lanes past its end. */
INLINE vec vload(const double *array, int64_t k, int64_t n, double fill) {
    int64_t left = n - k * LANES;
    if (left >= LANES) return *(const unaligned_vec *)(array + k * LANES);
    return vload_part(array + k * LANES, left, fill);
}

INLINE void vstore(double *array, int64_t k, int64_t n, vec value) {
    int64_t left = n - k * LANES;
    if (left >= LANES)
        *(unaligned_vec *)(array + k * LANES) = value;
    else
        vstore_part(array + k * LANES, left, value);
}

/* Every stride-th number from `first` on. Plain loads beat the gather instructions. */
INLINE vec vgather(const double *first, int64_t stride) {
    vec gathered = VZERO;
    EACH_LANE(lane) gathered[lane] = first[lane * stride];
    return gathered;
}

/* `value` as vector k of n numbers, with `fill` in the lanes past their end. */
INLINE vec vtrim(vec value, int64_t k, int64_t n, double fill) {
    static const double lane[] = {0, 1, 2, 3, 4, 5, 6, 7};
    int64_t left = n - k * LANES;
    if (left >= LANES) return value;
    return vselect(vless(*(const unaligned_vec *)lane, vsplat((double)left)), value, vsplat(fill));
}

#endif
