/* Online gradient descent, with a fixed step or the step D/√(2S) (Zinkevich 2003). */
#include "../parts/descent.h"
#include "../parts/unscaled.h"

typedef struct {
    fo_learner base;
    /* On a ball the play is centre + scale·position: the scale does the projection. */
    vec *position, *spare;
    double scale;
    double eta; /* 0 for the adaptive step */
    double squares, unscaled_limit;
} ogd;

static void declare(fo_learner *base) {
    ogd *self = (ogd *)base;
    declare_play(base, "point", FO_SHOWN);
    self->position = declare_row(base, "position", FO_SETTING | FO_SAVED, 0);
    self->spare = reserve(base, vectors_for(base->domain.dim));
    declare_scalar(base, "scale", FO_SAVED, &self->scale);
    declare_scalar(base, "eta", FO_SETTING, &self->eta);
    declare_scalar(base, "squared_gradients", FO_SAVED | FO_SHOWN, &self->squares);
}

static void start(fo_learner *base) {
    ogd *self = (ogd *)base;
    self->scale = 1;
    EACH_VECTOR(k, base->domain.dim) self->position[k] -= ball_center(&base->domain, k);
    limit_for_step(base, self->eta);
    self->unscaled_limit = unscaled_limit(base->domain.radius, self->eta);
}

static void predict(fo_learner *base) {
    ogd *self = (ogd *)base;
    EACH_VECTOR(k, base->domain.dim) {
        ((vec *)base->play)[k] = ball_center(&base->domain, k) + self->scale * self->position[k];
    }
}

INLINE double step_size(const ogd *self, double squares) {
    if (self->eta > 0) return self->eta;
    return squares > 0 ? self->base.domain.diameter / sqrt(2 * squares) : 0;
}

/* The new norm comes from three sums that do not involve the last scale. So a round's sums overlap
 * the square root of the round before. */
INLINE bool learn_on_ball(ogd *self, const double *g, fo_charge *charge) {
    const fo_domain *domain = &self->base.domain;
    int64_t n = domain->dim;
    vec gg = VZERO, gv = VZERO, vv = VZERO, *v = self->position;
    EACH_VECTOR(k, n) {
        vec slope = vload(g, k, n, 0);
        gg += slope * slope, gv += slope * v[k], vv += v[k] * v[k];
    }
    double g_squares = vsum(gg), checked = g_squares, scale = self->scale;
    if (!check_squares(g, n, self->base.limit, &checked)) return false;
    double eta = step_size(self, self->squares += checked), product = vsum(gv);
    double squares = scale * (scale * vsum(vv) - 2 * eta * product) + eta * (eta * g_squares);
    EACH_VECTOR(k, n) v[k] = scale * v[k] - eta * vload(g, k, n, 0);
    if (RARELY(checked != g_squares)) squares = squares_of((double *)v, n); /* ‖g‖² underflowed */
    self->scale = ball_shrink(vsplat(squares), domain->radius)[0];
    *charge = (fo_charge){scale * product + loss_at_ball_center(domain, g), 0};
    return true;
}

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    ogd *self = (ogd *)base;
    const fo_domain *domain = &base->domain;
    if (domain->shape == FO_BALL) return learn_on_ball(self, g, charge);
    int64_t n = domain->dim;
    double squares = dot(g, g, n), offset = common_offset(domain, g);
    if (!check_squares(g, n, base->limit, &squares)) return false;
    *charge = (fo_charge){dot_less(g, offset, self->position, n), offset};
    squares += self->squares;
    if (!projected_step(domain, self->position, g, offset, step_size(self, squares), self->spare))
        return false;
    self->squares = squares;
    return true;
}

/* v −= move·g, with g also added to `sum`. Gives ⟨v, next⟩ and ‖next‖², so a round is one pass. */
INLINE void move_and_multiply(vec *v, vec *sum, int64_t n, double move, const double *g,
                              const double *next, double *product, double *next_squares) {
    vec products = VZERO, squares = VZERO;
    FOR_VECTORS(k, end, n, {
        vec slope = in_register(vload(g, k, end, 0)), ahead = in_register(vload(next, k, end, 0));
        vec point = v[k] -= move * slope;
        sum[k] += slope;
        products += point * ahead, squares += ahead * ahead;
        prefetch(next, PREFETCH_DISTANCE + k * LANES);
    });
    *product = vsum(products), *next_squares = vsum(squares);
}

INLINE bool is_ordinary(const double *g, int64_t n, double squares, double largest) {
    return !RARELY(!(squares >= SMALLEST_SQUARE && squares < largest)) ||
           (largest > 0 && all_within(g, n, 0));
}

/* Unscaled steps on a ball. `reach` is the largest of the radius and each ‖v‖ so far, so the scale
 * is radius/reach. A round's square root overlaps its pass. */
static int64_t learn_many(fo_learner *base, const double *g, int64_t count, fo_charge *charges) {
    ogd *self = (ogd *)base;
    const fo_domain *domain = &base->domain;
    if (domain->shape != FO_BALL || count == 0) return 0;
    int64_t n = domain->dim, done = 0;
    double g_squares = squares_of(g, n),
           largest = lesser(self->unscaled_limit, base->limit * base->limit);
    if (!is_ordinary(g, n, g_squares, largest)) return 0;
    vec *v = self->position, *sum = row_sum(base);
    EACH_VECTOR(k, n) v[k] *= self->scale;
    double radius = domain->radius, reach = radius, total = self->squares, per_radius = 1 / radius;
    double squares = squares_of((double *)v, n), product = dot((double *)v, g, n);
    double products[FO_MAX_BLOCK], reaches[FO_MAX_BLOCK], most = radius / SMALLEST_SCALE;
    for (; done < count && reach < most && is_ordinary(g, n, g_squares, largest); done++, g += n) {
        double step = per_radius * step_size(self, total += g_squares), move = reach * step;
        products[done] = product, reaches[done] = reach;
        /* SQUARES_AFTER, arranged so that `reach` is needed last. */
        squares += reach * (reach * (step * (step * g_squares)) - (2 * step) * product);
        reach = greater(sqrt(squares), reach);
        move_and_multiply(v, sum, n, move, g, done + 1 < count ? g + n : g, &product, &g_squares);
    }
    self->scale = radius / reach, self->squares = total;
    for (int64_t i = 0; i < done; i++)
        charges[i] = (fo_charge){radius * products[i] / reaches[i], 0};
    for (int64_t i = 0; domain->off_origin && i < done; i++)
        charges[i].paid += loss_at_ball_center(domain, g - (done - i) * n);
    return base->rows_summed = done;
}

static double certificate(fo_learner *base, double path) {
    ogd *self = (ogd *)base;
    double diameter = base->domain.diameter;
    if (self->eta > 0) return projected_bound(diameter, path, self->eta, self->squares);
    return times(diameter + path, sqrt(2 * self->squares));
}

const fo_algorithm PER_ISA(fo_ogd) = {
    .name = "ogd",
    .size = sizeof(ogd),
    .declare = declare,
    .start = start,
    .predict = predict,
    .learn = learn,
    .learn_many = learn_many,
    .certificate = certificate,
};
