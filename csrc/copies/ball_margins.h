/* A step of copies on a ball along slope × row, where the slope depends on their margins.
 *
 * The first pass finds the margins and norms, the second takes an unscaled step, and the new scales
 * need not wait for it. */
#ifndef FO_BALL_MARGINS_H
#define FO_BALL_MARGINS_H

#include "copies.h"

/* Copies in rows that share a pass. Idle lanes' rows are there, and zero. */
#define BUNCH (LANES / 2)

/* The points' inner products with a row and with themselves, before scaling. */
typedef struct {
    vec with_row[MAX_GROUPS], with_self[MAX_GROUPS];
} ball_products;

INLINE void multiply_lanes(ball_products *out, const copies *set, int64_t group,
                           const double *row) {
    const vec *points = group_points(set, group);
    vec with_row[2] = {0}, with_self[2] = {0};
    BY_HALVES(j, half, set->domain->dim, {
        vec point = in_register(points[j]);
        with_row[half] += point * row[j], with_self[half] += point * point;
    });
    out->with_row[group] = with_row[0] + with_row[1];
    out->with_self[group] = with_self[0] + with_self[1];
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

INLINE void multiply_ball(ball_products *out, const copies *set, const double *row) {
    EACH_VECTOR(group, *set->count) {
        if (set->in_rows)
            multiply_rows(out, set, group, row);
        else
            multiply_lanes(out, set, group, row);
    }
}

INLINE void move_lanes(vec *points, int64_t n, const double *row, vec move) {
    _Pragma("GCC unroll 4") for (int64_t j = 0; j < n; j++) points[j] -= move * row[j];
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
                      double row_squares, double slope) {
    vec moves[MAX_GROUPS];
    EACH_VECTOR(k, *set->count) {
        moves[k] = slope * (set->steps[k] / set->scales[k]);
        vec squares =
            SQUARES_AFTER(products->with_self[k], moves[k], row_squares, products->with_row[k]);
        set->scales[k] = scale_within(set->scales[k], squares, set->domain->radius);
        if (!set->in_rows) move_lanes(group_points(set, k), set->domain->dim, row, moves[k]);
    }
    if (set->in_rows) move_rows(set, row, (double *)moves);
    contain_growth(set);
}

#endif
