/* Exponential weights at a fixed rate: Hedge itself, and Ader's weights over its copies.
 *
 * G returns to a least entry of 0 only when all the weights have sagged. That keeps its digits
 * just as well, and takes a pass and a minimum out of the chain of dependent rounds. */
#ifndef FO_FIXED_RATE_H
#define FO_FIXED_RATE_H

#include "experts.h"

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

static inline void rezero(fixed_rate *hedge, int64_t n) {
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

/* One round on the losses scale·(g − anchor), which lie in [0, span]. Returns what it cost. */
INLINE double fixed_rate_round(fixed_rate *hedge, int64_t n, const double *g, double anchor,
                               double scale, double span) {
    experts pool = hedge->pool;
    vec paid = VZERO, total = VZERO, *weights = hedge->weights;
    double rate = hedge->rate, earlier_total = hedge->total;
    EACH_VECTOR(k, n) {
        vec losses = scale * vload_less(g, k, n, anchor);
        paid += weights[k] * losses;
        total += weights[k] = raw_weights(&pool, k, pool.cumulative[k] += losses, rate);
    }
    hedge->total = vsum(total);
    hedge->squared_widths += span * span;
    if (RARELY(hedge->total < hedge->sagged)) rezero(hedge, n);
    return vsum(paid) / earlier_total;
}

/* ln(1/π)/η + (η/8) Σ s² */
INLINE double fixed_rate_bound(const fixed_rate *hedge, double complexity) {
    return complexity / hedge->rate + hedge->rate / 8 * hedge->squared_widths;
}

#endif
