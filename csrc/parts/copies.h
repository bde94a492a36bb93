/* Copies of mirror descent that differ only in their step size, for Ader and AnytimeAder.
 *
 * The copies lie across the vector lanes: coordinate j of LANES copies is one vector. A round is
 * then free of sums over the lanes, at any dimension. Lanes without a copy have step 0. */
#ifndef FO_COPIES_H
#define FO_COPIES_H

#include "../learner.h"

#define MAX_GROUPS (FO_MAX_COPIES / LANES)
#define BALL_BLOCK 8

typedef struct {
    const fo_domain *domain;
    const int64_t *count;
    double entropy_floor; /* 0 for the Euclidean mirror */
    vec *steps;
    /* Copy i is origin + scale_i·points_i. On a ball the origin is its centre, and the scale does
     * the projection without another pass; elsewhere they are 0 and 1. */
    vec *points, *scales;
    vec *rows; /* one row for each copy and a spare, for the single-point kernels */
} copies;

#define declare_copies PER_ISA(fo_declare_copies)
#define start_copies PER_ISA(fo_start_copies)
#define step_copies PER_ISA(fo_step_copies)
#define step_ball_block PER_ISA(fo_step_ball_block)
#define blend_copies PER_ISA(fo_blend_copies)
#define unpack_copies PER_ISA(fo_unpack_copies)
#define pack_copies PER_ISA(fo_pack_copies)

void declare_copies(fo_learner *, copies *, int64_t capacity);
void start_copies(copies *, int64_t capacity);

/* Steps copy i along factor·steps_i·g, and writes z_i = ⟨g − offset, copy i − origin⟩ from before
 * the step. On a simplex factor·(g − offset) must have a least entry of 0; elsewhere offset is 0.
 * Returns false, with nothing changed, if a custom projection fails. */
bool step_copies(copies *, const double *g, double offset, double factor, vec *z);

/* BALL_BLOCK such steps on a ball, which also give each gradient's sum of squares. Returns false,
 * with nothing changed, if one of those is extreme; single steps then find out why. */
bool step_ball_block(copies *, const double *rows, double limit, double *squares,
                     vec z[BALL_BLOCK][MAX_GROUPS]);

/* x = Σ weights_i·copy_i / total */
void blend_copies(const copies *, const vec *weights, double total, vec *x);

/* Moves the copies to `rows`, and back. */
void unpack_copies(copies *);
void pack_copies(copies *);

INLINE vec *group_points(const copies *set, int64_t group) {
    return set->points + group * set->domain->dim;
}

INLINE vec *copy_row_of(const copies *set, int64_t i) {
    return set->rows + i * vectors_for(set->domain->dim);
}

/* margins_i = ⟨row − offset, copy i − origin⟩ */
INLINE void copy_margins(const copies *set, const double *row, double offset, vec *margins) {
    EACH_VECTOR(group, *set->count) {
        const vec *points = group_points(set, group);
        vec even = VZERO, odd = VZERO;
        for (int64_t j = 0; j < set->domain->dim; j++) {
            vec next = even + points[j] * (row[j] - offset);
            even = odd, odd = next;
        }
        margins[group] = set->scales[group] * (even + odd);
    }
}

/* What z leaves out of each copy's loss. */
INLINE fo_charge charge_for(const fo_domain *domain, const double *g, double offset, double z) {
    return (fo_charge){z + loss_at_ball_center(domain, g), offset};
}

#endif
