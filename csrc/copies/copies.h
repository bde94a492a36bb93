/* Copies of mirror descent that differ only in their step size, for Ader and AnytimeAder.
 *
 * They have one of two layouts. Across the lanes, coordinate j of a group of LANES copies is one
 * vector, so a round needs no sums over the lanes; idle lanes have step 0. In rows, each copy is a
 * point of its own: no lane idles, and the single-point kernels apply. */
#ifndef FO_COPIES_H
#define FO_COPIES_H

#include "../parts/fixed_rate.h"
#include "../parts/unscaled.h"

#define MAX_GROUPS (FO_MAX_COPIES / LANES)
/* The groups that 11 or 12 copies take, as at horizons near 10⁵. On eight lanes they hold 9 to 16.
 */
#define USUAL_GROUPS ((12 + LANES - 1) / LANES)
/* From this dimension on, idle lanes cost a ball more than sums over the lanes do. */
#define LONG_ROW 48
/* The usual groups have kernels of their own, which stay ahead for longer. */
#define LONG_USUAL_ROW 128
#define WORKSPACE ((LANES + 2) * FO_MAX_COPIES)

typedef struct copies copies;

/* Steps copy i along factor·steps_i·g, and writes z_i = ⟨g − offset, copy i − origin⟩ from before
 * the step. On a simplex factor·(g − offset) must have a least entry of 0; elsewhere offset is 0.
 * Returns false, with nothing changed, if a custom projection fails. */
typedef bool copies_step(copies *, const double *g, double offset, double factor, vec *z);

struct copies {
    const fo_domain *domain;
    const int64_t *count;
    double entropy_floor; /* 0 for the Euclidean mirror */
    vec *steps;
    /* Copy i is origin + scale_i·points_i. On a ball the origin is its centre, and the scale does
     * the projection without another pass; elsewhere they are 0 and 1. */
    vec *points, *scales;
    vec *drafts;    /* in rows, the copies after a step that may yet be refused, and a spare row */
    vec *shares;    /* on a simplex, the warm start of each copy's projection */
    vec *workspace; /* for ball_rounds.c */
    bool in_rows;
    double unscaled_limit; /* on a ball, for the largest of the steps given before `start_copies` */
    copies_step *step;
    fo_field *saved;
};

#define declare_copies PER_ISA(fo_declare_copies)
#define start_copies PER_ISA(fo_start_copies)
#define duplicate_last PER_ISA(fo_duplicate_last)
#define blend_copies PER_ISA(fo_blend_copies)
#define copy_margins PER_ISA(fo_copy_margins)
#define absorb_scales PER_ISA(fo_absorb_scales)
#define play_usual_ball PER_ISA(fo_play_usual_ball)
#define play_usual_margins PER_ISA(fo_play_usual_margins)
#define step_in_lanes PER_ISA(fo_step_in_lanes)
#define step_in_rows PER_ISA(fo_step_in_rows)
#define draft_copy PER_ISA(fo_draft_copy)
#define step_draft PER_ISA(fo_step_draft)
#define adopt_drafts PER_ISA(fo_adopt_drafts)
#define step_ball_rounds PER_ISA(fo_step_ball_rounds)

/* copies.c */
void declare_copies(fo_learner *, copies *, int64_t capacity);
/* `one_by_one` asks for rows, where the copies can take steps of their own. */
void start_copies(copies *, bool one_by_one);
/* Makes the last copy, just counted in, a duplicate of the one before. */
void duplicate_last(copies *);
/* x = Σ weights_i·copy_i / total */
void blend_copies(const copies *, const vec *weights, double total, vec *x);
/* margins_i = ⟨row, copy i⟩, on any domain but a ball. */
void copy_margins(const copies *, const double *row, vec *margins);
/* Multiplies the points by their scales, which become 1. */
void absorb_scales(copies *);

/* lanes.c and rows.c: the step that suits the domain and mirror. */
copies_step *step_in_lanes(const copies *), *step_in_rows(const copies *);

/* rows.c: a step of each copy's own. Draft it as a point, step the draft, then adopt them all. */
const double *draft_copy(copies *, int64_t i);
bool step_draft(copies *, int64_t i, const double *g, double offset, double factor);
void adopt_drafts(copies *);

/* ball_rounds.c: LANES steps on a ball in rows. They also give the gradients' sum of squares, and
 * add the gradients to `sum`. Returns false, with nothing changed, if the squares or steps are
 * extreme; single steps then find out why. */
bool step_ball_rounds(copies *, const double *rows, double limit, double *squares, vec *sum,
                      vec z[LANES][MAX_GROUPS]);

/* usual_ball.c: steps and weighs a usual ball on some leading rows, for as long as they are gentle,
 * and returns how many. It adds to `squares` and `sum`. */
int64_t play_usual_ball(copies *, fixed_rate *, const double *rows, int64_t count, double limit,
                        double *squares, vec *sum, fo_charge *);

/* usual_margins.c: the same from round `first` of a loss of the margin. */
int64_t play_usual_margins(copies *, fixed_rate *, const fo_loss *, int64_t first, int64_t count,
                           double limit, vec *copy_squares, fo_charge *);

/* Each step on a ball ends with this. */
INLINE void contain_growth(copies *set) {
    if (has_grown(set->scales, vectors_for(*set->count))) absorb_scales(set);
}

INLINE bool is_usual_ball(const copies *set) {
    return set->domain->shape == FO_BALL && !set->in_rows &&
           vectors_for(*set->count) == USUAL_GROUPS;
}

INLINE vec *group_points(const copies *set, int64_t group) {
    return set->points + group * set->domain->dim;
}

INLINE vec *row_points(const copies *set, int64_t i) {
    return set->points + i * vectors_for(set->domain->dim);
}

/* A loss z of the copies, with what it leaves out. */
INLINE fo_charge charge_for(const fo_domain *domain, const double *g, double offset, double z) {
    return (fo_charge){z + loss_at_ball_center(domain, g), offset};
}

#endif
