/* Copies across the lanes on a ball. These are inlined with a constant number of groups, whose
 * chains of additions and square roots then overlap. */
#ifndef FO_BALL_LANES_H
#define FO_BALL_LANES_H

#include "copies.h"

/* Horizons from 2,048 to 10⁸ have 9 to 16 copies; these many groups hold the commonest. */
#define USUAL_GROUPS ((12 + LANES - 1) / LANES)

#define EACH_GROUP(k, groups) _Pragma("GCC unroll 8") for (int k = 0; k < (groups); k++)

/* Visits j = 0, 1, … below n, alternating `half` between 0 and 1 to keep two sums apart. */
#define BY_HALVES(j, half, n, ...)                                                                 \
    for (int64_t pair = 0; pair < (n); pair += 2)                                                  \
        _Pragma("GCC unroll 2") for (int half = 0; half < 2; half++) {                             \
            const int64_t j = pair + half;                                                         \
            if (j < (n)) __VA_ARGS__                                                               \
        }

/* Each copy's inner products with a row and with itself, both from the origin. */
INLINE void lane_products(const copies *set, int64_t first, int groups, const double *row,
                          vec *margins, vec *squares) {
    int64_t n = set->domain->dim;
    const vec *points = group_points(set, first);
    vec with_row[2][USUAL_GROUPS] = {0}, with_self[2][USUAL_GROUPS] = {0};
    BY_HALVES(
        j, half, n, EACH_GROUP(k, groups) {
            vec point = in_register(points[k * n + j]);
            with_row[half][k] += point * row[j];
            with_self[half][k] += point * point;
        })
    EACH_GROUP(k, groups) {
        vec scale = set->scales[first + k];
        margins[k] = scale * (with_row[0][k] + with_row[1][k]);
        squares[k] = scale * (scale * (with_self[0][k] + with_self[1][k]));
    }
}

/* `scales` are those of these groups, or a copy that the caller keeps in registers.
 */
INLINE void step_ball_groups(copies *set, int64_t first, int groups, vec *scales, const double *g,
                             double factor, vec *z) {
    int64_t n = set->domain->dim;
    vec *points = group_points(set, first);
    vec steps[USUAL_GROUPS], shrinks[USUAL_GROUPS];
    vec losses[USUAL_GROUPS] = {0}, squares[2][USUAL_GROUPS] = {0};
    EACH_GROUP(k, groups) steps[k] = factor * set->steps[first + k], shrinks[k] = scales[k];
    BY_HALVES(j, half, n, {
        vec slope = vsplat(g[j]);
        EACH_GROUP(k, groups) {
            vec point = points[k * n + j], moved = shrinks[k] * point - steps[k] * slope;
            losses[k] += point * slope;
            squares[half][k] += moved * moved;
            points[k * n + j] = moved;
        }
    })
    EACH_GROUP(k, groups) {
        scales[k] = ball_shrink(squares[0][k] + squares[1][k], set->domain->radius);
        z[k] = shrinks[k] * losses[k];
    }
}

INLINE bool is_usual_ball(const copies *set) {
    return set->domain->shape == FO_BALL && !set->in_rows &&
           vectors_for(*set->count) == USUAL_GROUPS;
}

/* LANES steps on a usual ball. */
INLINE void step_usual_ball(copies *set, const double *rows, vec z[LANES][MAX_GROUPS]) {
    vec scales[USUAL_GROUPS];
    EACH_GROUP(k, USUAL_GROUPS) scales[k] = set->scales[k];
    _Pragma("GCC unroll 1") for (int r = 0; r < LANES; r++)
        step_ball_groups(set, 0, USUAL_GROUPS, scales, rows + r * set->domain->dim, 1, z[r]);
    EACH_GROUP(k, USUAL_GROUPS) set->scales[k] = scales[k];
}

/* A step along slope × row on a usual ball. Its norms come from lane_products, so the next round's
 * scales need not wait for the points. */
INLINE void step_from_products(copies *set, const double *row, double row_squares, double slope,
                               const vec *margins, const vec *squares) {
    int64_t n = set->domain->dim;
    vec steps[USUAL_GROUPS], shrinks[USUAL_GROUPS], *points = set->points;
    EACH_GROUP(k, USUAL_GROUPS) {
        steps[k] = slope * set->steps[k], shrinks[k] = set->scales[k];
        vec moved = squares[k] + steps[k] * (steps[k] * row_squares - 2 * margins[k]);
        set->scales[k] = ball_shrink(moved, set->domain->radius);
    }
    for (int64_t j = 0; j < n; j++) {
        vec entry = vsplat(row[j]);
        EACH_GROUP(k, USUAL_GROUPS)
        points[k * n + j] = shrinks[k] * points[k * n + j] - steps[k] * entry;
    }
}

#endif
