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

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    ada_ftrl *self = (ada_ftrl *)base;
    const fo_domain *domain = &base->domain;
    int64_t n = domain->dim;
    if (!all_within(g, n, base->limit)) return false;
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
