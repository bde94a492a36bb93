/* Hedge: x ∝ π·exp(−ηG). */
#include "../parts/fixed_rate.h"

typedef struct {
    fo_learner base;
    fixed_rate weights;
    double complexity;
    vec *shown_losses;
} hedge;

static void declare(fo_learner *base) {
    hedge *self = (hedge *)base;
    declare_play(base, "weights", FO_SHOWN);
    declare_fixed_rate(base, &self->weights, &base->domain.dim);
    declare_scalar(base, "complexity", FO_SETTING, &self->complexity);
    self->shown_losses = declare_row(base, "cumulative_loss", FO_SHOWN, 0);
}

static void start(fo_learner *base) {
    start_fixed_rate(&((hedge *)base)->weights, base->domain.dim);
}

static void predict(fo_learner *base) {
    fixed_rate *weights = &((hedge *)base)->weights;
    normalise((vec *)base->play, weights->weights, base->domain.dim, weights->total);
}

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    int64_t n = base->domain.dim;
    extent row = extent_of(g, n);
    if (!extent_within(row, base->limit)) return false;
    double paid = fixed_rate_round(&((hedge *)base)->weights, n, g, row.low, width(row));
    *charge = (fo_charge){paid, row.low};
    return true;
}

static int64_t learn_many(fo_learner *base, const double *rows, int64_t count, fo_charge *charges) {
    int64_t n = base->domain.dim, done = 0;
    for (; done + LANES <= count; done += LANES, rows += LANES * n) {
        extents range = extents_of(rows, n, n);
        if (!extents_within(range, base->limit)) break;
        vec paid = fixed_rate_rounds(&((hedge *)base)->weights, n, rows, n, range);
        EACH_LANE(r) charges[done + r] = (fo_charge){paid[r], range.low[r]};
    }
    return done;
}

static void show(fo_learner *base) {
    hedge *self = (hedge *)base;
    rezeroed(&self->weights, base->domain.dim, self->shown_losses);
}

static double certificate(fo_learner *base, double path) {
    hedge *self = (hedge *)base;
    return path > 0 ? INFINITY : fixed_rate_bound(&self->weights, self->complexity);
}

static double log_weight(fo_learner *base, int64_t j) {
    fixed_rate *weights = &((hedge *)base)->weights;
    return log_weight_of(&weights->pool, j, weights->rate);
}

const fo_algorithm PER_ISA(fo_hedge) = {
    .name = "hedge",
    .size = sizeof(hedge),
    .declare = declare,
    .start = start,
    .predict = predict,
    .learn = learn,
    .learn_many = learn_many,
    .show = show,
    .certificate = certificate,
    .log_weight = log_weight,
};
