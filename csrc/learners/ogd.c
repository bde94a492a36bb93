/* Online gradient descent, with a fixed step or the step D/√(2S) (Zinkevich 2003). */
#include "../parts/descent.h"
#include "../parts/unscaled.h"

/* Rounds taken together on a ball: as many as the registers hold the inner products of. */
#define BLOCK 4
/* Where those are kept. Vector BLOCK is the position, and the others are the gradients. */
#define PAIR(r, q) ((q) * ((q) + 1) / 2 + (r))
#define PAIRS 16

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

INLINE void multiply_block(const vec *v, const double *rows, int64_t n, vec *products) {
    vec sums[PAIRS] = {0}, both[BLOCK + 1];
    FOR_VECTORS(k, end, n, {
        UNROLLED(r, BLOCK) both[r] = in_register(vload(rows + r * n, k, end, 0));
        both[BLOCK] = in_register(v[k]);
        UNROLLED(q, BLOCK + 1)
            UNROLLED(r, BLOCK + 1)
                if (r <= q) sums[PAIR(r, q)] += both[r] * both[q];
        UNROLLED(r, BLOCK / 2) prefetch(rows, BLOCK * (2 * n + k * LANES) + r * LANES);
    });
    UNROLLED(k, PAIRS / LANES) products[k] = vfold(SUM, sums + k * LANES);
}

/* v ← scale·v − Σ moves[r]·(gradient r). The gradients are also added to `sum`. */
INLINE void move_block(vec *v, double scale, const double *moves, const double *rows, int64_t n,
                       vec *sum) {
    FOR_VECTORS(k, end, n, {
        vec point = scale * v[k], total = sum[k];
        UNROLLED(r, BLOCK) {
            vec slope = in_register(vload(rows + r * n, k, end, 0));
            point -= moves[r] * slope, total += slope;
        }
        v[k] = point, sum[k] = total;
        UNROLLED(r, BLOCK / 2)
            prefetch(rows, BLOCK * (2 * n + k * LANES) + (BLOCK / 2 + r) * LANES);
    });
}

/* BLOCK unscaled steps, run on inner products alone; or false with nothing changed. Lengths are in
 * radii, so a step waits only for a sum, a maximum and a square root. */
INLINE bool learn_block(ogd *self, const double *rows, vec *sum, fo_charge *charges) {
    const fo_domain *domain = &self->base.domain;
    int64_t n = domain->dim;
    vec folded[PAIRS / LANES];
    const double *gram = (double *)folded;
    double steps[BLOCK], products[BLOCK], moves[BLOCK], total = self->squares, scale = self->scale;
    double per_radius = 1 / domain->radius;
    multiply_block(self->position, rows, n, folded);
    UNROLLED(r, BLOCK) {
        double squares = gram[PAIR(r, r)];
        if (!check_squares(rows + r * n, n, self->base.limit, &squares) ||
            squares >= self->unscaled_limit)
            return false;
        steps[r] = step_size(self, total += squares) * per_radius;
        products[r] = scale * per_radius * gram[PAIR(r, BLOCK)];
    }
    double squares = scale * per_radius * (scale * per_radius * gram[PAIR(BLOCK, BLOCK)]);
    double most = 1, stretch = 1; /* the largest ‖v‖² so far, and its root 1/scale */
    UNROLLED(r, BLOCK) {
        double move = stretch * steps[r], step_squares = steps[r] * (steps[r] * gram[PAIR(r, r)]);
        double paid = domain->radius * products[r] / stretch;
        squares = (squares + most * step_squares) - stretch * (2 * steps[r] * products[r]);
        stretch = sqrt(most = greater(squares, most));
        UNROLLED(q, BLOCK)
            if (q > r) products[q] -= move * gram[PAIR(r, q)];
        moves[r] = move * domain->radius;
        charges[r] = (fo_charge){paid + loss_at_ball_center(domain, rows + r * n), 0};
    }
    move_block(self->position, scale, moves, rows, n, sum);
    self->scale = 1 / stretch, self->squares = total;
    return true;
}

static int64_t learn_many(fo_learner *base, const double *rows, int64_t count, fo_charge *charges) {
    ogd *self = (ogd *)base;
    int64_t n = base->domain.dim, done = 0;
    if (base->domain.shape != FO_BALL || self->unscaled_limit == 0) return 0;
    vec *sum = row_sum(base);
    while (done + BLOCK <= count && learn_block(self, rows + done * n, sum, charges + done))
        done += BLOCK;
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
