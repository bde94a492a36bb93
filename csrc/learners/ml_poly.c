/* ML-Poly: x ∝ max(R, 0)/(B + Σ r²) (Gaillard, Stoltz and van Erven 2014). */
#include "../parts/regrets.h"

typedef struct {
    fo_learner base;
    vec *regret, *squares;
    double largest_square;
} ml_poly;

static void declare(fo_learner *base) {
    ml_poly *self = (ml_poly *)base;
    declare_play(base, "weights", FO_SAVED | FO_SHOWN);
    self->regret = declare_row(base, "cumulative_regret", FO_SAVED | FO_SHOWN, 0);
    self->squares = declare_row(base, "squared_regrets", FO_SAVED, 0);
    declare_scalar(base, "largest_square", FO_SAVED, &self->largest_square);
}

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    ml_poly *self = (ml_poly *)base;
    regrets round;
    if (!observe_regrets(base, g, &round, charge)) return false;
    double largest = greater(round.paid, width(round.row) - round.paid);
    self->largest_square = greater(largest * largest, self->largest_square);
    double damping = greater(self->largest_square, SMALLEST_SQUARE);
    vec totals = VZERO, *x = (vec *)base->play;
    EACH_VECTOR(k, round.n) {
        vec r = instant_regrets(&round, k);
        totals += x[k] =
            vmax(self->regret[k] += r, VZERO) / (damping + (self->squares[k] += r * r));
    }
    double total = vsum(totals);
    if (total > 0)
        normalise(x, x, round.n, total);
    else
        play_uniformly(base);
    return true;
}

const fo_algorithm PER_ISA(fo_ml_poly) = {
    .name = "ml_poly",
    .size = sizeof(ml_poly),
    .declare = declare,
    .start = play_uniformly,
    .predict = play_is_ready,
    .learn = learn,
};
