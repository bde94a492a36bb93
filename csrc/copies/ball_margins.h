/* A step of copies on a ball along slope × row, where the slope depends on their margins.
 *
 * The first pass finds the margins and norms, the second takes an unscaled step, and the new scales
 * need not wait for it. With a constant number of `groups` it all stays in registers. */
#ifndef FO_BALL_MARGINS_H
#define FO_BALL_MARGINS_H

#include "copies.h"

/* Copies in rows that share a pass. Idle lanes' rows are there, and zero. */
#define BUNCH (LANES / 2)

/* The points' inner products with a row and with themselves, before scaling. */
typedef struct {
    vec with_row[MAX_GROUPS], with_self[MAX_GROUPS];
} ball_products;

INLINE void multiply_lanes(ball_products *out, const copies *set, int64_t first, int groups,
                           const double *row) {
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
        out->with_row[first + k] = with_row[0][k] + with_row[1][k];
        out->with_self[first + k] = with_self[0][k] + with_self[1][k];
    }
}

INLINE void multiply_rows(ball_products *out, const copies *set, int64_t group, const double *row) {
    int64_t n = set->domain->dim, stride = vectors_for(n);
    vec with_row[LANES] = {0}, with_self[LANES] = {0};
    UNROLLED(bunch, LANES / BUNCH) {
        int first = bunch * BUNCH;
        const vec *points = row_points(set, group * LANES + first);
        if (group * LANES + first < *set->count)
            FOR_VECTORS(k, end, n, {
                vec entries = in_register(vload(row, k, end, 0));
                UNROLLED(i, BUNCH) {
                    vec point = in_register(points[i * stride + k]);
                    with_row[first + i] += point * entries, with_self[first + i] += point * point;
                }
            });
    }
    out->with_row[group] = vfold(SUM, with_row), out->with_self[group] = vfold(SUM, with_self);
}

INLINE void multiply_ball(ball_products *out, const copies *set, const double *row, bool is_usual) {
    if (is_usual)
        multiply_lanes(out, set, 0, USUAL_GROUPS, row);
    else if (set->in_rows)
        EACH_VECTOR(group, *set->count) multiply_rows(out, set, group, row);
    else
        EACH_VECTOR(group, *set->count) multiply_lanes(out, set, group, 1, row);
}

INLINE void move_lanes(copies *set, int64_t first, int groups, const double *row,
                       const vec *moves) {
    int64_t n = set->domain->dim;
    vec *points = group_points(set, first), held[USUAL_GROUPS];
    UNROLLED(k, groups) held[k] = moves[first + k];
    _Pragma("GCC unroll 2") for (int64_t j = 0; j < n; j++) {
        vec entry = vsplat(row[j]);
        UNROLLED(k, groups) points[k * n + j] -= held[k] * entry;
    }
}

INLINE void move_rows(copies *set, const double *row, const double *moves) {
    int64_t n = set->domain->dim, stride = vectors_for(n), count = *set->count;
    for (int64_t first = 0; first < count; first += BUNCH) {
        vec *points = row_points(set, first), held[BUNCH];
        UNROLLED(i, BUNCH) held[i] = vsplat(moves[first + i]);
        FOR_VECTORS(k, end, n, {
            vec entries = in_register(vload(row, k, end, 0));
            UNROLLED(i, BUNCH) points[i * stride + k] -= held[i] * entries;
            prefetch(row, n + k * LANES);
        });
    }
}

INLINE void move_ball(copies *set, const ball_products *products, const double *row,
                      double row_squares, double slope, bool is_usual) {
    int64_t groups = is_usual ? USUAL_GROUPS : vectors_for(*set->count);
    vec moves[MAX_GROUPS], least = vsplat(1);
    for (int64_t k = 0; k < groups; k++) {
        vec scale = set->scales[k], move = moves[k] = slope * (set->steps[k] / scale);
        vec squares =
            SQUARES_AFTER(products->with_self[k], move, row_squares, products->with_row[k]);
        set->scales[k] = vmin(vover_sqrt(vsplat(set->domain->radius), squares), scale);
        least = vmin(least, scale);
    }
    if (is_usual)
        move_lanes(set, 0, USUAL_GROUPS, row, moves);
    else if (set->in_rows)
        move_rows(set, row, (double *)moves);
    else
        for (int64_t k = 0; k < groups; k++) move_lanes(set, k, 1, row, moves);
    if (RARELY(vany(vless(least, vsplat(LONGEST_STEP * LONGEST_STEP / MODERATE)))))
        absorb_scales(set);
}

#endif
