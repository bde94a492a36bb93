/* AdaHedge: exponential weights at the temperature λ = Δ/a, where Δ sums the mixability gaps. */
#include "../parts/look_ahead.h"

typedef struct {
    fo_learner base;
    experts pool;
    double a, complexity, gap, shown_temperature;
} ada_hedge;

INLINE double temperature(const ada_hedge *self) { return temperature_of(self->gap, self->a); }

static void declare(fo_learner *base) {
    ada_hedge *self = (ada_hedge *)base;
    declare_coordinates(base, &self->pool);
    declare_scalar(base, "a", FO_SETTING, &self->a);
    declare_scalar(base, "complexity", FO_SETTING, &self->complexity);
    declare_scalar(base, "gap", FO_SAVED | FO_SHOWN, &self->gap);
    declare_scalar(base, "temperature", FO_SHOWN, &self->shown_temperature);
}

static void predict(fo_learner *base) {
    ada_hedge *self = (ada_hedge *)base;
    exponential_weights(&self->pool, base->domain.dim, rate_at(temperature(self)),
                        (vec *)base->play);
}

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    ada_hedge *self = (ada_hedge *)base;
    int64_t n = base->domain.dim;
    extent row = extent_of(g, n);
    if (!extent_within(row, base->limit)) return false;
    mix_outcome round = mix_round(&self->pool, n, g, row, temperature(self));
    self->gap += round.gap;
    *charge = (fo_charge){round.paid, row.low};
    return true;
}

static int64_t learn_many(fo_learner *base, const double *rows, int64_t count, fo_charge *charges) {
    ada_hedge *self = (ada_hedge *)base;
    int64_t n = base->domain.dim, done = 0;
    while (n <= FEW_EXPERTS && done + AHEAD <= count &&
           look_ahead(&self->pool, n, rows + done * n, base->limit, self->a, &self->gap,
                      charges + done))
        done += AHEAD;
    return done;
}

static void show(fo_learner *base) {
    ada_hedge *self = (ada_hedge *)base;
    self->shown_temperature = temperature(self);
}

static double certificate(fo_learner *base, double path) {
    ada_hedge *self = (ada_hedge *)base;
    return path > 0 ? INFINITY : (1 + self->complexity / self->a) * self->gap;
}

static double log_weight(fo_learner *base, int64_t j) {
    ada_hedge *self = (ada_hedge *)base;
    return log_weight_of(&self->pool, j, rate_at(temperature(self)));
}

const fo_algorithm PER_ISA(fo_ada_hedge) = {
    .name = "ada_hedge",
    .size = sizeof(ada_hedge),
    .declare = declare,
    .predict = predict,
    .learn = learn,
    .learn_many = learn_many,
    .show = show,
    .certificate = certificate,
    .log_weight = log_weight,
};
