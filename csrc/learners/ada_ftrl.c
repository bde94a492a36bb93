/* AdaFTRL: AdaHedge's rule for λ with the regulariser ½‖x − c‖², on any domain. */
#include "../parts/mixability.h"

typedef struct {
    fo_learner base;
    vec *sum, *next_sum; /* G, less offsets on a simplex */
    vec *hindsight;      /* the play that this round's gradient would have given */
    vec *spare;
    double a, largest_regulariser, gap, shown_temperature;
} ada_ftrl;

static void declare(fo_learner *base) {
    ada_ftrl *self = (ada_ftrl *)base;
    int64_t vectors = vectors_for(base->domain.dim);
    declare_play(base, "point", FO_SAVED | FO_SHOWN);
    self->sum = declare_row(base, "gradient_sum", FO_SAVED, 0);
    self->next_sum = reserve(base, vectors);
    self->hindsight = reserve(base, vectors);
    self->spare = reserve(base, vectors);
    declare_scalar(base, "a", FO_SETTING, &self->a);
    declare_scalar(base, "largest_regulariser", FO_SETTING, &self->largest_regulariser);
    declare_scalar(base, "gap", FO_SAVED | FO_SHOWN, &self->gap);
    declare_scalar(base, "temperature", FO_SHOWN, &self->shown_temperature);
}

static void start(fo_learner *base) { copy_row(base->play, base->domain.center, base->domain.dim); }

/* x = Π(c − G/λ), where G/λ is cut to a finite size, `reach` being the largest entry of G. */
INLINE bool regularised_leader(ada_ftrl *self, double temperature, double reach, vec *x) {
    const fo_domain *domain = &self->base.domain;
    double rate = rate_at(greater(temperature, reach * 1e-300));
    EACH_VECTOR(k, domain->dim) {
        self->spare[k] = vload(domain->center, k, domain->dim, 0) - rate * self->next_sum[k];
    }
    return project(domain, (double *)self->spare, (double *)x);
}

/* δ, or NaN if a callback fails. */
INLINE double round_gap(ada_ftrl *self, double temperature, double reach) {
    const fo_domain *domain = &self->base.domain;
    const double *sum = (double *)self->next_sum;
    int64_t n = domain->dim;
    if (RARELY(temperature == 0))
        return dot(sum, domain->center, n) - domain->geometry->least(domain, sum);
    if (!regularised_leader(self, temperature, reach, self->hindsight)) return NAN;
    /* ψ(x) − ψ(y) = ⟨x − y, (x + y)/2 − c⟩, which has no cancellation as x nears y. */
    vec gap = VZERO, *x = (vec *)self->base.play, *y = self->hindsight;
    EACH_VECTOR(k, n) {
        vec middle = (x[k] + y[k]) / 2 - vload(domain->center, k, n, 0);
        gap += (x[k] - y[k]) * (temperature * middle + self->next_sum[k]);
    }
    return vsum(gap);
}

/* On a ball, Π(c − G/λ) = c − G·min(1/λ, radius/‖G‖), so one norm serves both of a round's points.
 * Returns false, with the state unchanged, where that norm is not to be had from its square. */
INLINE bool learn_on_ball(ada_ftrl *self, const double *g, fo_charge *charge) {
    const fo_domain *domain = &self->base.domain;
    int64_t n = domain->dim;
    vec squares = VZERO, paid = VZERO, gap = VZERO, *x = (vec *)self->base.play, *sum = self->sum;
    FOR_VECTORS(k, end, n, {
        vec slope = vload(g, k, end, 0), next = self->next_sum[k] = sum[k] + slope;
        squares += next * next, paid += slope * x[k];
    });
    double norm = sqrt(vsum(squares)), temperature = temperature_of(self->gap, self->a);
    if (!(norm > 1e-140 && norm < 1e150 && temperature > 1e-150)) return false;
    double to_edge = domain->radius / norm, factor = lesser(1 / temperature, to_edge);
    EACH_VECTOR(k, n) {
        vec from = x[k] - ball_center(domain, k), to = -factor * self->next_sum[k];
        gap += (from - to) * (temperature / 2 * (from + to) + self->next_sum[k]);
    }
    self->gap += greater(vsum(gap), 0);
    factor = lesser(1 / temperature_of(self->gap, self->a), to_edge);
    EACH_VECTOR(k, n) x[k] = ball_center(domain, k) - factor * (sum[k] = self->next_sum[k]);
    *charge = (fo_charge){vsum(paid), 0};
    return true;
}

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    ada_ftrl *self = (ada_ftrl *)base;
    const fo_domain *domain = &base->domain;
    int64_t n = domain->dim;
    if (!all_within(g, n, base->limit)) return false;
    if (domain->shape == FO_BALL && learn_on_ball(self, g, charge)) return true;
    double offset = common_offset(domain, g);
    *charge = (fo_charge){dot_less(g, offset, (vec *)base->play, n), offset};
    EACH_VECTOR(k, n) self->next_sum[k] = self->sum[k] + vload_less(g, k, n, offset);
    double least = common_offset(domain, (double *)self->next_sum);
    if (least != 0)
        EACH_VECTOR(k, n) self->next_sum[k] = vtrim(self->next_sum[k] - least, k, n, 0);

    double reach = largest_magnitude((double *)self->next_sum, n);
    double gap = round_gap(self, temperature_of(self->gap, self->a), reach);
    if (isnan(gap)) return false;
    gap = self->gap + (domain->diameter > 0 ? greater(gap, 0) : 0);
    if (gap > 0 &&
        !regularised_leader(self, temperature_of(gap, self->a), reach, (vec *)base->play))
        return false;
    self->gap = gap;
    EACH_VECTOR(k, n) self->sum[k] = self->next_sum[k];
    return true;
}

static void show(fo_learner *base) {
    ada_ftrl *self = (ada_ftrl *)base;
    self->shown_temperature = temperature_of(self->gap, self->a);
}

static double certificate(fo_learner *base, double path) {
    ada_ftrl *self = (ada_ftrl *)base;
    return path > 0 ? INFINITY : (1 + self->largest_regulariser / self->a) * self->gap;
}

const fo_algorithm PER_ISA(fo_ada_ftrl) = {
    .name = "ada_ftrl",
    .size = sizeof(ada_ftrl),
    .declare = declare,
    .start = start,
    .predict = play_is_ready,
    .learn = learn,
    .show = show,
    .certificate = certificate,
};
