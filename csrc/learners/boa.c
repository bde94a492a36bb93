/* Bernstein online aggregation: x ∝ exp(W/√V)/√V (Wintenberger 2017). */
#include "../parts/regrets.h"

/* A regret below this share of the round's width is rounding, and would take all the weight. */
#define NEGLIGIBLE 0x1p-40
#define VARIANCE_FACTOR 2.2

typedef struct {
    fo_learner base;
    vec *variances, *potentials;
    vec *rates, *exponents; /* scratch */
} boa;

static void declare(fo_learner *base) {
    boa *self = (boa *)base;
    declare_play(base, "weights", FO_SAVED | FO_SHOWN);
    self->variances = declare_row(base, "variances", FO_SAVED, 0);
    self->potentials = declare_row(base, "potentials", FO_SAVED, 0);
    self->rates = reserve(base, vectors_for(base->domain.dim));
    self->exponents = reserve(base, vectors_for(base->domain.dim));
}

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    boa *self = (boa *)base;
    regrets round;
    if (!observe_regrets(base, g, &round, charge)) return false;
    int64_t n = round.n;
    vec tops = vsplat(-INFINITY), tested = VZERO, *x = (vec *)base->play;
    EACH_VECTOR(k, n) {
        vec r = instant_regrets(&round, k);
        r = vselect(vless(vsplat(NEGLIGIBLE * width(round.row)), vabs(r)), r, VZERO);
        vmask is_tested = vless(VZERO, self->variances[k] += VARIANCE_FACTOR * (r * r));
        vec rate = self->rates[k] = vselect(is_tested, 1 / vsqrt(self->variances[k]), VZERO);
        self->potentials[k] += vselect(is_tested, r - r * r * rate, VZERO);
        self->exponents[k] = vselect(is_tested, self->potentials[k] * rate, vsplat(-ABSENT));
        tops = vmax(tops, self->exponents[k]);
        tested = vadd_where(is_tested, tested, vsplat(1));
    }
    double share = vsum(tested) / (double)n;
    if (share == 0) return true;
    play_exponentially(base, self->rates, self->exponents, tops, share);
    if (RARELY(share < 1))
        EACH_VECTOR(k, n) {
            vec uniform = vtrim(vsplat(1 / (double)n), k, n, 0);
            x[k] = vselect(vless(VZERO, self->variances[k]), x[k], uniform);
        }
    return true;
}

/* Untested experts keep 1/n, so these are asked for only when all of them sleep. */
static double log_weight(fo_learner *base, int64_t j) {
    boa *self = (boa *)base;
    double deviation = sqrt(((double *)self->variances)[j]);
    return deviation > 0 ? ((double *)self->potentials)[j] / deviation - log(deviation) : 0;
}

const fo_algorithm PER_ISA(fo_boa) = {
    .name = "boa",
    .size = sizeof(boa),
    .declare = declare,
    .start = play_uniformly,
    .predict = play_is_ready,
    .learn = learn,
    .log_weight = log_weight,
};
