/* FlipFlop: follow the leader or AdaHedge, whichever has the smaller gap (de Rooij et al. 2014). */
#include "../parts/leaders.h"
#include "../parts/mixability.h"

/* The paper's tuning. */
#define PHI 2.37
#define ALPHA 1.243

typedef struct {
    fo_learner base;
    experts pool;
    double log_n, leader_gap, hedge_gap, hedging;
} flip_flop;

/* 0 while it follows the leader. */
INLINE double temperature(const flip_flop *self) {
    return self->hedging ? temperature_of(self->hedge_gap, self->log_n) : 0;
}

static void declare(fo_learner *base) {
    flip_flop *self = (flip_flop *)base;
    self->log_n = log((double)base->domain.dim);
    declare_coordinates(base, &self->pool);
    declare_scalar(base, "leader_gap", FO_SAVED | FO_SHOWN, &self->leader_gap);
    declare_scalar(base, "hedge_gap", FO_SAVED | FO_SHOWN, &self->hedge_gap);
    declare_scalar(base, "hedging", FO_SAVED, &self->hedging);
}

static void predict(fo_learner *base) {
    flip_flop *self = (flip_flop *)base;
    double lambda = temperature(self);
    if (lambda > 0)
        exponential_weights(&self->pool, base->domain.dim, rate_at(lambda), (vec *)base->play);
    else
        leader_weights(&self->pool, base->domain.dim, (vec *)base->play);
}

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    flip_flop *self = (flip_flop *)base;
    int64_t n = base->domain.dim;
    extent row = extent_of(g, n);
    if (!extent_within(row, base->limit)) return false;
    double lambda = temperature(self);
    mix_outcome round = lambda > 0 ? mix_round(&self->pool, n, g, row, lambda)
                                   : leader_round(&self->pool, n, g, row);
    if (self->hedging) {
        self->hedge_gap += round.gap;
        if (self->hedge_gap > ALPHA * self->leader_gap) self->hedging = false;
    } else {
        self->leader_gap += round.gap;
        if (self->leader_gap > PHI / ALPHA * self->hedge_gap) self->hedging = true;
    }
    *charge = (fo_charge){round.paid, row.low};
    return true;
}

static double log_weight(fo_learner *base, int64_t j) {
    flip_flop *self = (flip_flop *)base;
    double lambda = temperature(self);
    return lambda > 0 ? log_weight_of(&self->pool, j, rate_at(lambda)) : log(base->play[j]);
}

const fo_algorithm PER_ISA(fo_flip_flop) = {
    .name = "flip_flop",
    .size = sizeof(flip_flop),
    .declare = declare,
    .predict = predict,
    .learn = learn,
    .log_weight = log_weight,
};
