/* Ader: Hedge over copies of mirror descent with doubling steps (Zhang, Lu and Zhou 2018). */
#include "../copies/ball_margins.h"
#include "../parts/descent.h"

/* How often multiplied weights are taken afresh from the cumulative losses. */
#define REFRESH_ROUNDS 32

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
    double low, high, width, squared_width; /* 0, unless on a simplex */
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
    start_copies(&self->set, self->queries_all);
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
    if (domain->shape == FO_SIMPLEX) {
        extent row = extent_of(g, domain->dim);
        *out = (gauge){out->squares, row.low, row.high, width(row), width(row) * width(row)};
    }
    return check_squares(g, domain->dim, self->base.limit, &out->squares);
}

INLINE double squared_size(const ader *self, gauge size) {
    return self->set.entropy_floor > 0 ? size.squared_width : size.squares;
}

/* Records that every copy stepped along slope × a row of this size. */
INLINE void record_step(ader *self, gauge size, double slope) {
    double squares = slope * (slope * squared_size(self, size));
    EACH_VECTOR(k, self->base.copies) self->squares[k] += squares;
    if (self->set.entropy_floor > 0)
        EACH_VECTOR(k, self->base.copies) self->widths[k] += fabs(slope) * size.width;
}

/* Weighs the copies on their losses z, and returns the mixture's. */
INLINE double weigh_copies(ader *self, const vec *z) {
    int64_t count = self->base.copies;
    extent range = extent_of((const double *)z, count);
    return range.low +
           fixed_rate_round(&self->meta, count, (const double *)z, range.low, width(range));
}

static bool learn(fo_learner *base, const double *g, fo_charge *charge) {
    ader *self = (ader *)base;
    gauge size;
    vec z[MAX_GROUPS];
    if (!measure(self, g, &size) || !self->set.step(&self->set, g, size.low, 1, z)) return false;
    record_step(self, size, 1);
    *charge = charge_for(&base->domain, g, size.low, weigh_copies(self, z));
    return true;
}

/* weigh_copies for LANES rounds. Idle lanes repeat the first copy, so that vectors are whole. */
INLINE vec weigh_rounds(ader *self, vec z[LANES][MAX_GROUPS], int64_t groups) {
    EACH_LANE(r)
        z[r][groups - 1] = vtrim(z[r][groups - 1], groups - 1, self->base.copies, z[r][0][0]);
    extents range = extents_of((double *)z, FO_MAX_COPIES, groups * LANES);
    return range.low +
           fixed_rate_rounds(&self->meta, groups * LANES, (double *)z, FO_MAX_COPIES, range);
}

/* Steps the copies through LANES rounds, or returns false with nothing changed. */
INLINE bool step_rounds(ader *self, const double *rows, vec z[LANES][MAX_GROUPS], vec *offsets) {
    copies *set = &self->set;
    int64_t n = set->domain->dim;
    double limit = self->base.limit;
    gauge size = {0};
    if (set->in_rows && n >= LONG_ROW && set->domain->shape == FO_BALL) {
        if (!step_ball_rounds(set, rows, limit, &size.squares, row_sum(&self->base), z))
            return false;
        self->base.rows_summed += LANES;
    } else {
        size.squares = dot(rows, rows, LANES * n);
        if (!check_squares(rows, LANES * n, limit, &size.squares)) return false;
        if (set->domain->shape == FO_SIMPLEX) {
            extents range = extents_of(rows, n, n);
            vec spans = range.high - range.low;
            *offsets = range.low;
            size.squared_width = vsum(spans * spans), size.width = vsum(spans);
        }
        for (int r = 0; r < LANES; r++) set->step(set, rows + r * n, (*offsets)[r], 1, z[r]);
    }
    record_step(self, size, 1);
    return true;
}

/* On linear losses the copies never wait for the weights, which follow in a pass of their own. */
static int64_t learn_many(fo_learner *base, const double *rows, int64_t count, fo_charge *charges) {
    ader *self = (ader *)base;
    int64_t n = base->domain.dim, groups = vectors_for(base->copies), done = 0;
    if (base->domain.shape == FO_CUSTOM) return 0;
    if (is_usual_ball(&self->set)) {
        gauge size = {0};
        done = play_usual_ball(&self->set, &self->meta, rows, count, base->limit, &size.squares,
                               row_sum(base), charges);
        base->rows_summed = done;
        record_step(self, size, 1);
    }
    for (rows += done * n; done + LANES <= count; done += LANES, rows += LANES * n) {
        vec z[LANES][MAX_GROUPS], offsets = VZERO;
        if (!step_rounds(self, rows, z, &offsets)) break;
        vec paid = groups == USUAL_GROUPS ? weigh_rounds(self, z, USUAL_GROUPS)
                                          : weigh_rounds(self, z, groups);
        EACH_LANE(r)
            charges[done + r] = charge_for(&base->domain, rows + r * n, offsets[r], paid[r]);
    }
    return done;
}

OUT_OF_LINE bool learn_from_gradient(fo_learner *base, const fo_loss *loss, int64_t t,
                                     double *value) {
    return predict_query_learn(base, loss, t, value);
}

/* The gradient is slope × row, and the slope needs only the mixture's margin. So the play itself
 * is never formed, and the copies' margins do not wait for the weights. */
INLINE bool learn_from_margins(ader *self, const fo_loss *loss, int64_t t, double *value) {
    fo_learner *base = &self->base;
    copies *set = &self->set;
    int64_t lanes = LANES * vectors_for(base->copies);
    const double *row = loss->rows + t * base->domain.dim;
    bool on_ball = base->domain.shape == FO_BALL;
    gauge size;
    ball_products products;
    vec margins[MAX_GROUPS], losses[MAX_GROUPS], mixed = VZERO;
    if (RARELY(!measure(self, row, &size))) return learn_from_gradient(base, loss, t, value);
    if (on_ball) {
        multiply_ball(&products, set, row);
        EACH_VECTOR(k, lanes) margins[k] = set->scales[k] * products.with_row[k];
    } else {
        copy_margins(set, row, margins);
    }
    EACH_VECTOR(k, lanes) mixed += self->meta.weights[k] * margins[k];
    double margin = vsum(mixed) * (1 / self->meta.total);
    tangent local = at_margin(loss, t, margin + loss_at_ball_center(&base->domain, row));
    double slope = local.slope;
    double most = lesser(base->limit * base->limit, on_ball ? set->unscaled_limit : INFINITY);
    if (RARELY(!is_usable_loss(local.value) || !is_tame(slope, size.squares, most)))
        return learn_from_gradient(base, loss, t, value);

    if (on_ball)
        move_ball(set, &products, row, size.squares, slope);
    else if (!set->step(set, row, slope < 0 ? size.high : size.low, slope, losses))
        return false;
    EACH_VECTOR(k, lanes) losses[k] = slope * (margins[k] - margin);
    /* The mixture's own loss, 0, lies among the copies' and so can stand in for idle lanes. */
    losses[lanes / LANES - 1] =
        vtrim(losses[lanes / LANES - 1], lanes / LANES - 1, base->copies, 0);
    fixed_rate_nudge(&self->meta, base->copies, lanes, losses);
    record_step(self, size, slope);
    *value = local.value;
    return true;
}

/* Each copy steps along the gradient at its own point. Nothing changes until all have. */
OUT_OF_LINE bool learn_everywhere(ader *self, const fo_loss *loss, int64_t t, double *value) {
    fo_learner *base = &self->base;
    vec z[MAX_GROUPS] = {0}, squares[MAX_GROUPS] = {0}, widths[MAX_GROUPS] = {0};
    predict(base);
    if (!query(base, loss, t, base->play)) return false;
    *value = base->value;
    for (int64_t i = 0; i < base->copies; i++) {
        gauge size;
        if (!query(base, loss, t, draft_copy(&self->set, i)) ||
            !measure(self, base->gradient, &size) ||
            !step_draft(&self->set, i, base->gradient, size.low, 1))
            return false;
        ((double *)z)[i] = base->value;
        ((double *)squares)[i] = squared_size(self, size);
        ((double *)widths)[i] = size.width;
    }
    adopt_drafts(&self->set);
    EACH_VECTOR(k, base->copies) self->squares[k] += squares[k], self->widths[k] += widths[k];
    weigh_copies(self, z);
    return true;
}

INLINE bool learn_loss(ader *self, const fo_loss *loss, int64_t t, double *value) {
    if (self->queries_all) return learn_everywhere(self, loss, t, value);
    if (has_margin(loss)) return learn_from_margins(self, loss, t, value);
    return learn_from_gradient(&self->base, loss, t, value);
}

static int64_t learn_losses(fo_learner *base, const fo_loss *loss, int64_t first, int64_t count,
                            fo_charge *charges) {
    ader *self = (ader *)base;
    bool is_usual = has_margin(loss) && is_usual_ball(&self->set);
    int64_t done = 0;
    while (done < count) {
        int64_t until_refresh = REFRESH_ROUNDS - (base->t + done) % REFRESH_ROUNDS, played = 0;
        int64_t most = smaller(count - done, until_refresh);
        if (is_usual)
            played = play_usual_margins(&self->set, &self->meta, loss, first + done, most,
                                        base->limit, self->squares, charges + done);
        if (played == 0) {
            charges[done].offset = 0;
            if (!learn_loss(self, loss, first + done, &charges[done].paid)) break;
            played = 1;
        }
        done += played;
        if (played == until_refresh) rezero(&self->meta, base->copies);
    }
    return done;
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
    .learn_losses = learn_losses,
    .show = show,
    .certificate = certificate,
};
