/* AnytimeAder: AdaHedge over a growing set of copies of gradient descent, with steps k_i D/√S. */
#include "../copies/copies.h"
#include "../parts/mixability.h"

/* Enough for 2⁶³ − 2 rounds, at one birth each time the rounds quadruple. */
#define CAPACITY 32

typedef struct {
    fo_learner base;
    copies set; /* its steps are the k_i */
    experts pool;
    vec *weights, *shown_steps;
    double gap, squares;
} anytime_ader;

INLINE double multiplier(int64_t i) { return ldexp(sqrt(0.5), (int)i); }

INLINE double step_unit(const anytime_ader *self, double squares) {
    return squares > 0 ? self->base.domain.diameter / sqrt(squares) : 0;
}

/* Without the small second term, rounding alone would set the weights while the copies coincide. */
INLINE double temperature(const anytime_ader *self) {
    return (self->gap + self->base.domain.diameter / 1000 * sqrt(self->squares)) / 4;
}

/* Copies are born after rounds 1, 7, 31, 127, … */
INLINE bool birth_is_due(const fo_learner *base, int64_t rounds) {
    return (uint64_t)rounds >= (UINT64_C(1) << (2 * base->copies - 1)) - 1;
}

static void declare(fo_learner *base) {
    anytime_ader *self = (anytime_ader *)base;
    const int64_t *count = &base->copies;
    base->copies = 1;
    declare_play(base, "point", FO_SHOWN);
    self->weights = declare_vector(base, "weights", FO_SHOWN, count, CAPACITY, 0);
    self->shown_steps = declare_vector(base, "steps", FO_SHOWN, count, CAPACITY, 0);
    self->set.steps = reserve(base, vectors_for(CAPACITY));
    declare_scalar(base, "gap", FO_SAVED | FO_SHOWN, &self->gap);
    declare_scalar(base, "squared_gradients", FO_SAVED, &self->squares);
    declare_copies(base, &self->set, CAPACITY);
    declare_experts(base, &self->pool, "cumulative_loss", FO_SAVED, count, CAPACITY);
}

static void start(fo_learner *base) {
    anytime_ader *self = (anytime_ader *)base;
    start_copies(&self->set, false);
    self->set.steps[0][0] = multiplier(0);
}

/* The last copy's prior weight 1/N splits into 1/(N(N + 1)) and its twin's 1/(N + 1). */
static void duplicate_last_copy(anytime_ader *self) {
    copies *set = &self->set;
    int64_t twin = self->base.copies++, last = twin - 1;
    double *log_prior = (double *)self->pool.log_prior, count = (double)twin;
    log_prior[last] = -log(count * (count + 1));
    log_prior[twin] = -log(count + 1);
    ((double *)self->pool.cumulative)[twin] = ((double *)self->pool.cumulative)[last];
    ((double *)set->steps)[twin] = multiplier(twin);
    duplicate_last(set);
}

static void resume(fo_learner *base) {
    while (birth_is_due(base, base->t)) duplicate_last_copy((anytime_ader *)base);
}

static void predict(fo_learner *base) {
    anytime_ader *self = (anytime_ader *)base;
    exponential_weights(&self->pool, base->copies, rate_at(temperature(self)), self->weights);
    blend_copies(&self->set, self->weights, 1, (vec *)base->play);
}

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    anytime_ader *self = (anytime_ader *)base;
    const fo_domain *domain = &base->domain;
    double squares = dot(g, g, domain->dim), offset = common_offset(domain, g);
    vec z[MAX_GROUPS];
    if (!check_squares(g, domain->dim, base->limit, &squares)) return false;
    squares += self->squares;
    if (!self->set.step(&self->set, g, offset, step_unit(self, squares), z)) return false;
    extent range = extent_of((double *)z, base->copies);
    mix_outcome round = mix_round(&self->pool, base->copies, (double *)z, range, temperature(self));
    self->gap += round.gap;
    self->squares = squares;
    *charge = charge_for(domain, g, offset, range.low + round.paid);
    if (RARELY(birth_is_due(base, base->t + 1))) duplicate_last_copy(self);
    return true;
}

static void show(fo_learner *base) {
    anytime_ader *self = (anytime_ader *)base;
    double unit = step_unit(self, self->squares);
    EACH_VECTOR(k, base->copies) self->shown_steps[k] = unit * self->set.steps[k];
}

static double certificate(fo_learner *base, double path) {
    anytime_ader *self = (anytime_ader *)base;
    double best = INFINITY, diameter = base->domain.diameter;
    for (int64_t i = 0; i < base->copies; i++) {
        double k = ((double *)self->set.steps)[i];
        double meta = self->gap + temperature(self) * log((double)((i + 1) * (i + 2)));
        best = lesser(meta + times(sqrt(self->squares), (diameter / 2 + path) / k + k * diameter),
                      best);
    }
    return best;
}

const fo_algorithm PER_ISA(fo_anytime_ader) = {
    .name = "anytime_ader",
    .size = sizeof(anytime_ader),
    .declare = declare,
    .start = start,
    .resume = resume,
    .predict = predict,
    .learn = learn,
    .show = show,
    .certificate = certificate,
};
