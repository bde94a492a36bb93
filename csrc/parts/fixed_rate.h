/* Exponential weights at a fixed rate: Hedge itself, and Ader's weights over its copies.
 *
 * G returns to a least entry of 0 only when the weights have drifted far from 1. That keeps G near
 * enough to 0 for its digits, and takes a pass and a minimum out of the chain of dependent rounds.
 */
#ifndef FO_FIXED_RATE_H
#define FO_FIXED_RATE_H

#include "experts.h"

/* Losses below 0 can raise the weights, but not past this sum. */
#define SWOLLEN 1024

typedef struct {
    experts pool;
    vec *weights; /* not normalised */
    double rate, total, sagged;
    double squared_widths;
} fixed_rate;

INLINE void declare_fixed_rate(fo_learner *learner, fixed_rate *hedge, const int64_t *n) {
    declare_experts(learner, &hedge->pool, "raw_cumulative_loss", FO_SAVED, n, *n);
    hedge->weights = declare_vector(learner, "raw_weights", FO_SAVED, n, *n, 0);
    declare_scalar(learner, "rate", FO_SETTING, &hedge->rate);
    declare_scalar(learner, "raw_weight_sum", FO_SAVED, &hedge->total);
    declare_scalar(learner, "squared_widths", FO_SAVED, &hedge->squared_widths);
}

/* Writes G − min G. */
INLINE void rezeroed(const fixed_rate *hedge, int64_t n, vec *out) {
    double least = extent_of((double *)hedge->pool.cumulative, n).low;
    EACH_VECTOR(k, n) out[k] = hedge->pool.cumulative[k] - least;
}

OUT_OF_LINE void rezero(fixed_rate *hedge, int64_t n) {
    vec total = VZERO, *cumulative = hedge->pool.cumulative;
    rezeroed(hedge, n, cumulative);
    EACH_VECTOR(k, n) {
        total += hedge->weights[k] = raw_weights(&hedge->pool, k, cumulative[k], hedge->rate);
    }
    hedge->total = vsum(total);
}

INLINE void start_fixed_rate(fixed_rate *hedge, int64_t n) {
    hedge->sagged = exp(extent_of((double *)hedge->pool.log_prior, n).low) / 1024;
    rezero(hedge, n);
}

/* One round on the losses g − low, which lie in [0, span]. Returns what it cost above `low`. */
INLINE double fixed_rate_round(fixed_rate *hedge, int64_t n, const double *g, double low,
                               double span) {
    experts pool = hedge->pool;
    vec paid = VZERO, total = VZERO, *weights = hedge->weights;
    double rate = hedge->rate, earlier_total = hedge->total;
    EACH_VECTOR(k, n) {
        vec losses = vload_less(g, k, n, low);
        paid += weights[k] * losses;
        total += weights[k] = raw_weights(&pool, k, pool.cumulative[k] += losses, rate);
    }
    hedge->total = vsum(total);
    hedge->squared_widths += span * span;
    if (RARELY(hedge->total < hedge->sagged)) rezero(hedge, n);
    return vsum(paid) / earlier_total;
}

/* One round on losses around 0, given for `lanes` ≥ n experts. While they are
 * gentle the weights are only multiplied, which is quicker; `rezero` clears the rounding. */
INLINE void fixed_rate_nudge(fixed_rate *hedge, int64_t n, int64_t lanes, const vec *losses) {
    extent range = extent_of((const double *)losses, lanes);
    vec total = VZERO;
    double rate = hedge->rate;
    EACH_VECTOR(k, lanes) {
        total += hedge->weights[k] *= vexp_gentle(-rate * losses[k]);
        hedge->pool.cumulative[k] += losses[k];
    }
    hedge->total = vsum(total);
    hedge->squared_widths += width(range) * width(range);
    if (RARELY(greater(range.high, -range.low) * rate > GENTLE)) rezero(hedge, n);
}

/* Adds the summed losses of a few gentle rounds. They lie around 0, for `lanes` ≥ n experts. */
INLINE void fixed_rate_settle(fixed_rate *hedge, int64_t n, int64_t lanes, const vec *losses,
                              double squared_widths) {
    experts pool = hedge->pool;
    vec total = VZERO;
    EACH_VECTOR(k, lanes) {
        pool.cumulative[k] += losses[k];
        total += hedge->weights[k] = raw_weights(&pool, k, pool.cumulative[k], hedge->rate);
    }
    hedge->total = vsum(total);
    hedge->squared_widths += squared_widths;
    if (RARELY(hedge->total < hedge->sagged || hedge->total > SWOLLEN)) rezero(hedge, n);
}

/* The least cumulative loss after each of LANES rounds. */
INLINE vec least_after_rounds(const experts *pool, int64_t n, const double *rows, int64_t stride,
                              const double *low) {
    vec leasts[LANES];
    EACH_LANE(r) leasts[r] = vsplat(INFINITY);
    EACH_VECTOR(k, n) {
        vec cumulative = pool->cumulative[k];
        EACH_LANE(r) {
            cumulative += vload_less(rows + r * stride, k, n, low[r]);
            leasts[r] = vmin(leasts[r], cumulative);
        }
    }
    return vfold(LOWEST, leasts);
}

/* `gentle` is a constant, and promises that no weight changes much in a round. Then a short
 * polynomial carries the weights through the rounds, and only the last come afresh from G. */
INLINE vec rounds_together(fixed_rate *hedge, int64_t n, const double *rows, int64_t stride,
                           const double *low, bool gentle) {
    experts pool = hedge->pool;
    vec least = gentle ? VZERO : least_after_rounds(&pool, n, rows, stride, low);
    vec paid[LANES] = {0}, totals[LANES] = {0}, last_total = VZERO, *weights = hedge->weights;
    double rate = hedge->rate;
    FOR_VECTORS(k, end, n, {
        vec cumulative = pool.cumulative[k], weight = weights[k];
        EACH_LANE(r) {
            vec losses = vload_less(rows + r * stride, k, end, low[r]);
            paid[r] += weight * losses;
            totals[r] += weight;
            cumulative += losses;
            weight = gentle && r < LANES - 1 ? weight * vexp_gentle(-rate * losses)
                                             : raw_weights(&pool, k, cumulative - least[r], rate);
            prefetch(rows, LANES * (stride + k * LANES + r));
        }
        pool.cumulative[k] = cumulative - least[LANES - 1];
        last_total += weights[k] = weight;
    });
    hedge->total = vsum(last_total);
    return vfold(SUM, paid) / vfold(SUM, totals);
}

/* A round that changes a weight's logarithm by more could round away the next rounds' losses. */
#define VIOLENT 1e3

OUT_OF_LINE vec rounds_apart(fixed_rate *hedge, int64_t n, const double *rows, int64_t stride,
                             vec low, vec spans) {
    vec paid = VZERO;
    for (int r = 0; r < LANES; r++)
        paid[r] = fixed_rate_round(hedge, n, rows + r * stride, low[r], spans[r]);
    return paid;
}

/* LANES rounds at once, returning what each cost above its least loss. The weights depend on G
 * alone, so these rounds need not wait for each other, and they share their sums over the lanes. */
INLINE vec fixed_rate_rounds(fixed_rate *hedge, int64_t n, const double *rows, int64_t stride,
                             extents range) {
    vec spans = range.high - range.low;
    const double *low = (double *)&range.low;
    if (RARELY(vany(vless(vsplat(VIOLENT), hedge->rate * spans))))
        return rounds_apart(hedge, n, rows, stride, range.low, spans);
    vec paid = vall(vless_equal(hedge->rate * spans, vsplat(GENTLE)))
                   ? rounds_together(hedge, n, rows, stride, low, true)
                   : rounds_together(hedge, n, rows, stride, low, false);
    hedge->squared_widths += vsum(spans * spans);
    if (RARELY(hedge->total < hedge->sagged)) rezero(hedge, n);
    return paid;
}

/* ln(1/π)/η + (η/8) Σ s² */
INLINE double fixed_rate_bound(const fixed_rate *hedge, double complexity) {
    return complexity / hedge->rate + hedge->rate / 8 * hedge->squared_widths;
}

#endif
