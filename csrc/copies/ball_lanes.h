/* Copies across the lanes on a ball. These are inlined with a constant number of groups, whose
 * chains of additions and square roots then overlap. */
#ifndef FO_BALL_LANES_H
#define FO_BALL_LANES_H

#include "copies.h"

/* Horizons from 2,048 to 10⁸ have 9 to 16 copies; these many groups hold the commonest. */
#define USUAL_GROUPS ((12 + LANES - 1) / LANES)

/* Each copy's inner products with a row and with itself, both from the origin. */
INLINE void lane_products(const copies *set, int64_t first, int groups, const double *row,
                          vec *margins, vec *squares) {
    int64_t n = set->domain->dim;
    const vec *points = group_points(set, first);
    vec with_row[2][USUAL_GROUPS] = {0}, with_self[2][USUAL_GROUPS] = {0};
    BY_HALVES(
        j, half, n, UNROLLED(k, groups) {
            vec point = in_register(points[k * n + j]);
            with_row[half][k] += point * row[j];
            with_self[half][k] += point * point;
        });
    UNROLLED(k, groups) {
        vec scale = set->scales[first + k];
        margins[k] = scale * (with_row[0][k] + with_row[1][k]);
        squares[k] = scale * (scale * (with_self[0][k] + with_self[1][k]));
    }
}

INLINE bool is_usual_ball(const copies *set) {
    return set->domain->shape == FO_BALL && !set->in_rows &&
           vectors_for(*set->count) == USUAL_GROUPS;
}

/* LANES steps on a usual ball. The norms follow from inner products, and are measured afresh only
 * at the start, so a round's scales wait for little but the last round's. */
INLINE void step_usual_ball(copies *set, const double *rows, vec z[LANES][MAX_GROUPS]) {
    int64_t n = set->domain->dim;
    double radius = set->domain->radius;
    vec scales[USUAL_GROUPS], steps[USUAL_GROUPS], squares[USUAL_GROUPS], *points = set->points;
    vec sums[LANES] = {0};
    FOR_VECTORS(
        k, end, n, EACH_LANE(r) {
            vec slope = vload(rows + r * n, k, end, 0);
            sums[r] += slope * slope;
        });
    vec row_squares = vfold(SUM, sums);
    lane_products(set, 0, USUAL_GROUPS, rows, z[0], squares);
    UNROLLED(k, USUAL_GROUPS) scales[k] = set->scales[k], steps[k] = set->steps[k];
    _Pragma("GCC unroll 1") for (int r = 0; r < LANES; r++, rows += n) {
        vec products[2][USUAL_GROUPS] = {0};
        BY_HALVES(
            j, half, n, UNROLLED(k, USUAL_GROUPS) {
                vec point = in_register(points[k * n + j]);
                products[half][k] += point * rows[j];
                points[k * n + j] = scales[k] * point - in_register(steps[k] * rows[j]);
            });
        UNROLLED(k, USUAL_GROUPS) {
            z[r][k] = scales[k] * (products[0][k] + products[1][k]);
            scales[k] = shrink_after_step(squares + k, steps[k], row_squares[r], z[r][k], radius);
        }
    }
    UNROLLED(k, USUAL_GROUPS) set->scales[k] = scales[k];
}

/* A step along slope × row on a usual ball. Its norms come from lane_products, so the next round's
 * scales need not wait for the points. */
INLINE void step_from_products(copies *set, const double *row, double row_squares, double slope,
                               const vec *margins, vec *squares) {
    int64_t n = set->domain->dim;
    vec steps[USUAL_GROUPS], shrinks[USUAL_GROUPS], *points = set->points;
    UNROLLED(k, USUAL_GROUPS) {
        steps[k] = slope * set->steps[k], shrinks[k] = set->scales[k];
        set->scales[k] =
            shrink_after_step(squares + k, steps[k], row_squares, margins[k], set->domain->radius);
    }
    for (int64_t j = 0; j < n; j++) {
        vec entry = vsplat(row[j]);
        UNROLLED(k, USUAL_GROUPS)
            points[k * n + j] = shrinks[k] * points[k * n + j] - steps[k] * entry;
    }
}

#endif
