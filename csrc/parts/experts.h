/* Cumulative losses G of some experts, and the exponential weights π·exp(−G/λ) on them.
 * Weights come afresh from G at least every few rounds, so one that underflowed returns when its
 * expert does. */
#ifndef FO_EXPERTS_H
#define FO_EXPERTS_H

#include "../learner.h"
#include "../simd/exp.h"

/* The cumulative loss in lanes without an expert: never the least, and too large to change. */
#define ABSENT 1e300

typedef struct {
    vec *cumulative;
    vec *log_prior; /* up to a constant */
} experts;

INLINE void declare_experts(fo_learner *learner, experts *pool, const char *name, int roles,
                            const int64_t *n, int64_t capacity) {
    pool->cumulative = declare_vector(learner, name, roles, n, capacity, ABSENT);
    pool->log_prior = declare_vector(learner, "log_prior", FO_SETTING, n, capacity, -INFINITY);
}

/* One expert for each coordinate, with min G = 0 at all times. */
INLINE void declare_coordinates(fo_learner *learner, experts *pool) {
    const int64_t *n = &learner->domain.dim;
    declare_play(learner, "weights", FO_SHOWN);
    declare_experts(learner, pool, "cumulative_loss", FO_SAVED | FO_SHOWN, n, *n);
}

/* 1/λ, and 0 for λ = 0, where the prior is played. */
INLINE double rate_at(double temperature) {
    return temperature > 0 ? 1 / greater(temperature, 1e-300) : 0;
}

INLINE vec raw_weights(const experts *pool, int64_t k, vec cumulative, double rate) {
    return vexp(pool->log_prior[k] - cumulative * rate);
}

INLINE double log_weight_of(const experts *pool, int64_t j, double rate) {
    return ((double *)pool->log_prior)[j] - ((double *)pool->cumulative)[j] * rate;
}

INLINE void normalise(vec *out, const vec *weights, int64_t n, double total) {
    EACH_VECTOR(k, n) out[k] = weights[k] / total;
}

INLINE void exponential_weights(const experts *pool, int64_t n, double rate, vec *out) {
    vec total = VZERO;
    EACH_VECTOR(k, n) total += out[k] = raw_weights(pool, k, pool->cumulative[k], rate);
    normalise(out, out, n, vsum(total));
}

/* min (G + g − low): how much the least cumulative loss is about to rise. */
INLINE double leaders_rise(const experts *pool, int64_t n, const double *g, double low) {
    vec least = pool->cumulative[0] + vload_less(g, 0, n, low);
    for (int64_t k = 1; k * LANES < n; k++)
        least = vmin(least, pool->cumulative[k] + vload_less(g, k, n, low));
    return vlowest(least);
}

/* Vector k of G after the round, with its least entry back at 0. */
INLINE vec advanced(const experts *pool, int64_t k, vec losses, double rise) {
    return pool->cumulative[k] + losses - rise;
}

/* What a round cost, above the least loss in it, and its mixability gap δ. */
typedef struct {
    double paid, gap;
} mix_outcome;

#endif
