/* Exponential weights at the temperature λ = √(Σ ‖g‖∞²)/α (Orabona and Pál 2015). */
#include "../parts/experts.h"

typedef struct {
    fo_learner base;
    experts pool;
    double alpha, complexity, squares, temperature;
} scale_free_hedge;

static void declare(fo_learner *base) {
    scale_free_hedge *self = (scale_free_hedge *)base;
    declare_coordinates(base, &self->pool);
    declare_scalar(base, "alpha", FO_SETTING, &self->alpha);
    declare_scalar(base, "complexity", FO_SETTING, &self->complexity);
    declare_scalar(base, "squared_gradients", FO_SAVED, &self->squares);
    declare_scalar(base, "temperature", FO_SAVED | FO_SHOWN, &self->temperature);
}

static void predict(fo_learner *base) {
    scale_free_hedge *self = (scale_free_hedge *)base;
    exponential_weights(&self->pool, base->domain.dim, rate_at(self->temperature),
                        (vec *)base->play);
}

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    scale_free_hedge *self = (scale_free_hedge *)base;
    experts *pool = &self->pool;
    int64_t n = base->domain.dim;
    extent row = extent_of(g, n);
    if (!extent_within(row, base->limit)) return false;
    double rate = rate_at(self->temperature), rise = leaders_rise(pool, n, g, row.low);
    vec paid = VZERO, total = VZERO;
    EACH_VECTOR(k, n) {
        vec losses = vload_less(g, k, n, row.low);
        vec weights = raw_weights(pool, k, pool->cumulative[k], rate);
        paid += weights * losses;
        total += weights;
        pool->cumulative[k] = advanced(pool, k, losses, rise);
    }
    *charge = (fo_charge){vsum(paid) / vsum(total), row.low};
    double size = greater(row.high, -row.low);
    if (size > 0) self->squares += greater(size * size, SMALLEST_SQUARE);
    self->temperature = sqrt(self->squares) / self->alpha;
    return true;
}

static double certificate(fo_learner *base, double path) {
    scale_free_hedge *self = (scale_free_hedge *)base;
    double alpha = self->alpha, factor = self->complexity / alpha + (alpha + hypot(alpha, 4)) / 2;
    return path > 0 ? INFINITY : factor * sqrt(self->squares);
}

static double log_weight(fo_learner *base, int64_t j) {
    scale_free_hedge *self = (scale_free_hedge *)base;
    return log_weight_of(&self->pool, j, rate_at(self->temperature));
}

const fo_algorithm PER_ISA(fo_scale_free_hedge) = {
    .name = "scale_free_hedge",
    .size = sizeof(scale_free_hedge),
    .declare = declare,
    .predict = predict,
    .learn = learn,
    .certificate = certificate,
    .log_weight = log_weight,
};
