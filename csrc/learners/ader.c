/* Ader: Hedge over copies of mirror descent with doubling steps (Zhang, Lu and Zhou 2018). */
#include "../parts/copies.h"
#include "../parts/descent.h"
#include "../parts/fixed_rate.h"

/* From this dimension on, a ball's rounds are faster eight at a time. */
#define LONG_ROW 20

typedef struct {
    fo_learner base;
    copies set;
    fixed_rate meta;
    double queries_all;
    /* For each copy, over the gradients it stepped along: Σ ‖g‖², or Σ s² and Σ s with the entropy.
     */
    vec *squares, *widths;
    vec *shown_weights;
} ader;

/* What the certificate and the step need to know of a gradient. */
typedef struct {
    double squares;
    extent range; /* zeros, unless on a simplex */
} gauge;

static void declare(fo_learner *base) {
    ader *self = (ader *)base;
    const int64_t *count = &base->copies;
    declare_play(base, "point", FO_SHOWN);
    self->shown_weights = declare_vector(base, "weights", FO_SHOWN, count, *count, 0);
    self->set.steps = declare_vector(base, "steps", FO_SETTING | FO_SHOWN, count, *count, 0);
    self->squares = declare_vector(base, "copy_squares", FO_SAVED, count, *count, 0);
    self->widths = declare_vector(base, "copy_widths", FO_SAVED, count, *count, 0);
    declare_scalar(base, "entropy_floor", FO_SETTING, &self->set.entropy_floor);
    declare_scalar(base, "queries_all", FO_SETTING, &self->queries_all);
    declare_copies(base, &self->set, *count);
    declare_fixed_rate(base, &self->meta, count);
}

static void start(fo_learner *base) {
    ader *self = (ader *)base;
    start_copies(&self->set, base->copies);
    start_fixed_rate(&self->meta, base->copies);
    limit_for_step(base, largest_magnitude((double *)self->set.steps, base->copies));
}

static void predict(fo_learner *base) {
    ader *self = (ader *)base;
    blend_copies(&self->set, self->meta.weights, self->meta.total, (vec *)base->play);
}

INLINE bool measure(const ader *self, const double *g, gauge *out) {
    const fo_domain *domain = &self->base.domain;
    *out = (gauge){.squares = dot(g, g, domain->dim)};
    if (domain->shape == FO_SIMPLEX) out->range = extent_of(g, domain->dim);
    return check_squares(g, domain->dim, self->base.limit, &out->squares);
}

INLINE double squared_size(const ader *self, gauge size) {
    return self->set.entropy_floor > 0 ? width(size.range) * width(size.range) : size.squares;
}

/* Records that every copy stepped along slope × a row of this size. */
INLINE void record_step(ader *self, gauge size, double slope) {
    double squares = slope * (slope * squared_size(self, size));
    EACH_VECTOR(k, self->base.copies) self->squares[k] += squares;
    if (self->set.entropy_floor > 0)
        EACH_VECTOR(k, self->base.copies) self->widths[k] += fabs(slope) * width(size.range);
}

/* Weighs the copies on their losses z, and returns the mixture's. */
INLINE double weigh_copies(ader *self, const vec *z) {
    int64_t count = self->base.copies;
    extent range = extent_of((const double *)z, count);
    return range.low +
           fixed_rate_round(&self->meta, count, (const double *)z, range.low, 1, width(range));
}

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    ader *self = (ader *)base;
    gauge size;
    vec z[MAX_GROUPS];
    if (!measure(self, g, &size) || !step_copies(&self->set, g, size.range.low, 1, z)) return false;
    record_step(self, size, 1);
    *charge = charge_for(&base->domain, g, size.range.low, weigh_copies(self, z));
    return true;
}

static int64_t learn_many(fo_learner *base, const double *rows, int64_t count, fo_charge *charges) {
    ader *self = (ader *)base;
    int64_t n = base->domain.dim, done = 0;
    if (base->domain.shape != FO_BALL || n < LONG_ROW) return 0;
    while (done + BALL_BLOCK <= count) {
        vec z[BALL_BLOCK][MAX_GROUPS];
        double squares[BALL_BLOCK];
        if (!step_ball_block(&self->set, rows + done * n, base->limit, squares, z)) break;
        for (int r = 0; r < BALL_BLOCK; r++, done++) {
            record_step(self, (gauge){.squares = squares[r]}, 1);
            charges[done] = charge_for(&base->domain, rows + done * n, 0, weigh_copies(self, z[r]));
        }
    }
    return done;
}

/* The gradient is slope × row, and the slope needs only the mixture's margin. So the play itself
 * is never formed, and the copies' margins do not wait for the weights. */
INLINE bool learn_from_margins(ader *self, const fo_loss *loss, int64_t t, double *value) {
    fo_learner *base = &self->base;
    int64_t count = base->copies;
    const double *row = loss->rows + t * base->domain.dim;
    gauge size;
    vec margins[MAX_GROUPS], unused[MAX_GROUPS], mixed = VZERO;
    if (!measure(self, row, &size)) return predict_query_learn(base, loss, t, value);
    copy_margins(&self->set, row, 0, margins);
    EACH_VECTOR(k, count) mixed += self->meta.weights[k] * margins[k];
    extent range = extent_of((double *)margins, count);
    tangent local = at_margin(
        loss, t, vsum(mixed) / self->meta.total + loss_at_ball_center(&base->domain, row));

    double slope = local.slope, squares = slope * (slope * size.squares);
    bool is_tame =
        squares < base->limit * base->limit && (squares >= SMALLEST_SQUARE || slope == 0);
    if (RARELY(!is_usable_loss(local.value) || !is_tame))
        return predict_query_learn(base, loss, t, value);
    /* Selects by the slope's sign without a branch, which would be a coin toss. */
    double offset = (double[]){size.range.low, size.range.high}[slope < 0];
    double anchor = (double[]){range.low, range.high}[slope < 0];
    if (!step_copies(&self->set, row, offset, slope, unused)) return false;
    record_step(self, size, slope);
    fixed_rate_round(&self->meta, count, (double *)margins, anchor, slope, slope * width(range));
    *value = local.value;
    return true;
}

/* Each copy steps along the gradient at its own point. Nothing changes until all have. */
static bool learn_everywhere(ader *self, const fo_loss *loss, int64_t t, double *value) {
    fo_learner *base = &self->base;
    copies *set = &self->set;
    vec z[MAX_GROUPS] = {0}, squares[MAX_GROUPS] = {0}, widths[MAX_GROUPS] = {0};
    predict(base);
    if (!query(base, loss, t, base->play)) return false;
    *value = base->value;
    unpack_copies(set);
    for (int64_t i = 0; i < base->copies; i++) {
        const double *g = base->gradient, step = ((double *)set->steps)[i];
        vec *x = copy_row_of(set, i), *spare = copy_row_of(set, base->copies);
        gauge size;
        if (!query(base, loss, t, (double *)x) || !measure(self, g, &size)) return false;
        ((double *)z)[i] = base->value;
        ((double *)squares)[i] = squared_size(self, size);
        ((double *)widths)[i] = width(size.range);
        if (set->entropy_floor > 0)
            entropic_step(x, base->domain.dim, g, size.range.low, step, set->entropy_floor);
        else if (!projected_step(&base->domain, x, g, size.range.low, step, spare))
            return false;
    }
    pack_copies(set);
    EACH_VECTOR(k, base->copies) self->squares[k] += squares[k], self->widths[k] += widths[k];
    weigh_copies(self, z);
    return true;
}

static bool learn_loss(fo_learner *base, const fo_loss *loss, int64_t t, double *value) {
    ader *self = (ader *)base;
    if (self->queries_all) return learn_everywhere(self, loss, t, value);
    if (has_margin(loss)) return learn_from_margins(self, loss, t, value);
    return predict_query_learn(base, loss, t, value);
}

static void show(fo_learner *base) {
    ader *self = (ader *)base;
    normalise(self->shown_weights, self->meta.weights, base->copies, self->meta.total);
}

static double copy_certificate(const ader *self, int64_t i, double path) {
    const fo_domain *domain = &self->base.domain;
    double step = ((double *)self->set.steps)[i], squares = ((double *)self->squares)[i];
    double floor = self->set.entropy_floor;
    if (floor == 0) return projected_bound(domain->diameter, path, step, squares);
    /* A floor of the copies' own has a price against comparators below it. */
    double price =
        domain->floor > 0 ? 0 : (double)domain->dim * floor * ((double *)self->widths)[i];
    return entropic_bound(domain->dim, floor, path, step, squares) + price;
}

static double certificate(fo_learner *base, double path) {
    ader *self = (ader *)base;
    double best = INFINITY;
    for (int64_t i = 0; i < base->copies; i++) {
        double meta = fixed_rate_bound(&self->meta, -((double *)self->meta.pool.log_prior)[i]);
        best = lesser(meta + copy_certificate(self, i, path), best);
    }
    return best;
}

const fo_algorithm PER_ISA(fo_ader) = {
    .name = "ader",
    .size = sizeof(ader),
    .declare = declare,
    .start = start,
    .predict = predict,
    .learn = learn,
    .learn_many = learn_many,
    .learn_loss = learn_loss,
    .show = show,
    .certificate = certificate,
};
