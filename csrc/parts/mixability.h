/* One round of exponential weights with its mixability gap, δ = ⟨g, x⟩ + λ ln Σ x exp(−g/λ).
 *
 * δ is a small difference of large terms. Measured from the leaders' rise c, with y = (c − g)/λ,
 * it is λ(ln(1 + z) − ⟨y, x⟩) for z = Σ x (eʸ − 1), and a heavy expert has y near 0. So nothing
 * large cancels, and one pass gives the loss, the gap and the new G. */
#ifndef FO_MIXABILITY_H
#define FO_MIXABILITY_H

#include "experts.h"

INLINE mix_outcome mix_round(experts *pool, int64_t n, const double *g, extent row,
                             double temperature) {
    double rate = rate_at(temperature), rise = leaders_rise(pool, n, g, row.low);
    double gap, lead, total;
    vec totals = VZERO, leads = VZERO;
    if (width(row) * rate <= EXP_EXCESS_RANGE) {
        /* Every y is small, as in most of a long run: a polynomial replaces the second exp. */
        vec bends = VZERO;
        EACH_VECTOR(k, n) {
            vec losses = vload_less(g, k, n, row.low);
            vec weights = raw_weights(pool, k, pool->cumulative[k], rate);
            totals += weights;
            prefetch(g, n + k * LANES);
            leads += weights * (rise - losses);
            bends += weights * vexp_excess((rise - losses) * rate);
            pool->cumulative[k] = advanced(pool, k, losses, rise);
        }
        double bend = vsum(bends);
        total = vsum(totals), lead = vsum(leads);
        gap = temperature * (bend / total - log1p_deficit(lead * rate + bend, total));
        if (RARELY(rate == 0)) return (mix_outcome){rise - lead / total, rise - lead / total};
    } else {
        /* The new weights come from the new G, since an expert of weight 0 can decide δ. */
        vec changes = VZERO, next_totals = VZERO;
        EACH_VECTOR(k, n) {
            vec losses = vload_less(g, k, n, row.low), next = advanced(pool, k, losses, rise);
            vec weights = raw_weights(pool, k, pool->cumulative[k], rate);
            vec next_weights = raw_weights(pool, k, next, rate);
            totals += weights;
            prefetch(g, n + k * LANES);
            leads += weights * (rise - losses);
            changes += next_weights - weights;
            next_totals += next_weights;
            pool->cumulative[k] = next;
        }
        double change = vsum(changes);
        total = vsum(totals), lead = vsum(leads);
        double growth = change >= -total / 2 && change <= total
                            ? change / total - log1p_deficit(change, total)
                            : log(vsum(next_totals) / total);
        gap = lesser(greater(temperature * growth - lead / total, 0), width(row));
    }
    return (mix_outcome){rise - lead / total, gap};
}

/* λ = gap/a, kept finite. A one-point domain has a = 0 and no gap. */
INLINE double temperature_of(double gap, double a) {
    return lesser(gap * (1 / greater(a, 1e-300)), 1e300);
}

#endif
