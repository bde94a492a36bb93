/* One step of mirror descent on one point, and its certificate. */
#ifndef FO_DESCENT_H
#define FO_DESCENT_H

#include "../learner.h"
#include "../simd/exp.h"

/* x ← Π(x − step·(g − offset)). `spare` is overwritten; x only on success. */
INLINE bool projected_step(const fo_domain *domain, vec *x, const double *g, double offset,
                           double step, vec *spare) {
    EACH_VECTOR(k, domain->dim) spare[k] = x[k] - step * vload_less(g, k, domain->dim, offset);
    return project(domain, (double *)spare, (double *)x);
}

/* x ← x·exp(−step·(g − low)), not normalised. Returns its sum. */
INLINE double tilt(vec *x, int64_t n, const double *g, double low, double step) {
    vec total = VZERO;
    EACH_VECTOR(k, n) total += x[k] *= vexp(-step * vload_less(g, k, n, low));
    return vsum(total);
}

/* x ← max(floor, κ·x·exp(−step·g)), with the κ that makes the sum 1. Raising entries to the floor
 * lowers κ, which can only send more entries to the floor, so the search ends. */
INLINE void entropic_step(vec *x, int64_t n, const double *g, double low, double step,
                          double floor) {
    double kappa = INFINITY, next = 1 / tilt(x, n, g, low, step);
    while (next < kappa && next > 0) {
        vec free_sum = VZERO, free_count = VZERO;
        kappa = next;
        EACH_VECTOR(k, n) {
            vmask is_free = vless(vsplat(floor), kappa * x[k]);
            free_sum = vadd_where(is_free, free_sum, x[k]);
            free_count = vadd_where(is_free, free_count, vsplat(1));
        }
        double floored = (double)n - vsum(free_count);
        if (floored > 0) next = (1 - floor * floored) / vsum(free_sum);
    }
    EACH_VECTOR(k, n) x[k] = vtrim(vmax(kappa * x[k], vsplat(floor)), k, n, 0);
}

/* (D² + 2DP)/(2η) + (η/2) S */
INLINE double projected_bound(double diameter, double path, double step, double squares) {
    return (diameter / 2 + path) * (diameter / step) + step / 2 * squares;
}

/* (ln d + ½ ln(1/f) P)/η + (η/8) Σ s² */
INLINE double entropic_bound(int64_t n, double floor, double path, double step,
                             double squared_widths) {
    return (log((double)n) - log(floor) / 2 * path) / step + step / 8 * squared_widths;
}

#endif
