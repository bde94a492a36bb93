/* Mirror descent with the entropy, on a simplex with a positive floor. Without one it is Hedge. */
#include "../parts/descent.h"
#include "../parts/regrets.h"

typedef struct {
    fo_learner base;
    double eta, squared_widths;
} entropic_omd;

static void declare(fo_learner *base) {
    entropic_omd *self = (entropic_omd *)base;
    declare_play(base, "weights", FO_SAVED | FO_SHOWN);
    declare_scalar(base, "eta", FO_SETTING, &self->eta);
    declare_scalar(base, "squared_widths", FO_SAVED, &self->squared_widths);
}

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    entropic_omd *self = (entropic_omd *)base;
    regrets round;
    if (!observe(base, g, &round, charge)) return false;
    entropic_step((vec *)base->play, round.n, g, round.row.low, self->eta, base->domain.floor);
    self->squared_widths += width(round.row) * width(round.row);
    return true;
}

static double certificate(fo_learner *base, double path) {
    entropic_omd *self = (entropic_omd *)base;
    return entropic_bound(base->domain.dim, base->domain.floor, path, self->eta,
                          self->squared_widths);
}

const fo_algorithm PER_ISA(fo_entropic_omd) = {
    .name = "entropic_omd",
    .size = sizeof(entropic_omd),
    .declare = declare,
    .start = play_uniformly,
    .predict = play_is_ready,
    .learn = learn,
    .certificate = certificate,
};
