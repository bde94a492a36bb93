/* AdaHedge: exponential weights at the temperature λ = Δ/a, where Δ sums the mixability gaps. */
#include "../parts/mixability.h"

/* Up to this many experts, finding several rounds' extents at once pays. */
#define SHORT_ROW 32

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

/* Returns the new Δ. Each round waits for the last one's, so 1/λ is found in a single division. */
INLINE double play_round(ada_hedge *self, const double *g, extent row, double gap,
                         fo_charge *charge) {
    double lambda = temperature_of(gap, self->a), rate = self->a / gap;
    if (RARELY(!(lambda > 1e-300 && lambda < 1e300))) rate = rate_at(lambda);
    mix_outcome round = mix_round(&self->pool, self->base.domain.dim, g, row, lambda, rate);
    *charge = (fo_charge){round.paid, row.low};
    return gap + round.gap;
}

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    ada_hedge *self = (ada_hedge *)base;
    extent row = extent_of(g, base->domain.dim);
    if (!extent_within(row, base->limit)) return false;
    self->gap = play_round(self, g, row, self->gap, charge);
    return true;
}

static int64_t learn_many(fo_learner *base, const double *rows, int64_t count, fo_charge *charges) {
    ada_hedge *self = (ada_hedge *)base;
    int64_t n = base->domain.dim, done = 0;
    double gap = self->gap;
    while (n <= SHORT_ROW && done + LANES <= count) {
        extents range = extents_of(rows + done * n, n, n);
        if (!extents_within(range, base->limit)) break;
        /* One width for all, so that they take the same branch, which is then predicted. */
        double widest = vhighest(range.high - range.low);
        _Pragma("GCC unroll 1") for (int r = 0; r < LANES; r++, done++) {
            extent row = {.low = range.low[r], .high = range.low[r] + widest};
            gap = play_round(self, rows + done * n, row, gap, charges + done);
        }
    }
    self->gap = gap;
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
