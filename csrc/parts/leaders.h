/* Playing uniformly over the experts of least cumulative loss. */
#ifndef FO_LEADERS_H
#define FO_LEADERS_H

#include "experts.h"

INLINE vec leading(const experts *pool, int64_t k) {
    return vselect(vless_equal(pool->cumulative[k], VZERO), vsplat(1), VZERO);
}

INLINE void leader_weights(const experts *pool, int64_t n, vec *out) {
    vec count = VZERO;
    EACH_VECTOR(k, n) count += out[k] = leading(pool, k);
    normalise(out, out, n, vsum(count));
}

INLINE mix_outcome leader_round(experts *pool, int64_t n, const double *g, extent row) {
    double rise = leaders_rise(pool, n, g, row.low);
    vec count = VZERO, sum = VZERO;
    EACH_VECTOR(k, n) {
        vec losses = vload_less(g, k, n, row.low);
        count += leading(pool, k);
        sum += leading(pool, k) * (losses - rise);
        pool->cumulative[k] = advanced(pool, k, losses, rise);
    }
    double gap = vsum(sum) / vsum(count);
    return (mix_outcome){rise + gap, gap};
}

#endif
