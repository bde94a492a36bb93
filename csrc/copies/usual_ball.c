/* Ader's commonest case on linear losses: USUAL_GROUPS of copies across the lanes on a ball, and
 * gradients too small to change any weight much in a round.
 *
 * Each step waits for the square root of the one before. Weighing the copies in the same loop
 * fills that wait. */
#include "copies.h"

/* Each row's ‖g‖², one in each lane. The rows are also added up in `sum`. */
INLINE vec measure_rows(const double *rows, int64_t n, vec *sum) {
    vec squares[LANES] = {0};
    FOR_VECTORS(k, end, n, {
        vec total = VZERO;
        EACH_LANE(r) {
            vec slope = in_register(vload(rows + r * n, k, end, 0));
            squares[r] += slope * slope, total += slope;
        }
        sum[k] = total;
    });
    return vfold(SUM, squares);
}

/* Folds the scales into the points, and measures them afresh. */
INLINE void start_points(copies *set, unscaled *state) {
    int64_t n = set->domain->dim;
    vec *points = set->points, squares[2][USUAL_GROUPS] = {0}, scales[USUAL_GROUPS];
    UNROLLED(k, USUAL_GROUPS) scales[k] = set->scales[k];
    BY_HALVES(
        j, half, n, UNROLLED(k, USUAL_GROUPS) {
            vec point = points[k * n + j] *= scales[k];
            squares[half][k] += point * point;
        });
    UNROLLED(k, USUAL_GROUPS)
        state[k] =
            start_unscaled(squares[0][k] + squares[1][k], set->steps[k], set->domain->radius);
}

/* One step, and the copies' losses z from before it. */
INLINE void step_points(vec *points, int64_t n, double radius, unscaled *state, const double *g,
                        double g_squares, vec *z) {
    vec products[USUAL_GROUPS] = {0};
    _Pragma("GCC unroll 2") for (int64_t j = 0; j < n; j++) {
        vec slope = vsplat(g[j]);
        UNROLLED(k, USUAL_GROUPS) {
            vec point = in_register(points[k * n + j]);
            products[k] += point * slope;
            points[k * n + j] = point - state[k].move * slope;
        }
    }
    UNROLLED(k, USUAL_GROUPS) {
        z[k] = state[k].scale * products[k];
        follow_step(state + k, g_squares, products[k], radius);
    }
}

bool play_usual_ball(copies *set, fixed_rate *hedge, const double *rows, double limit,
                     double *squares, vec *sum, vec *paid) {
    int64_t n = set->domain->dim;
    double radius = set->domain->radius, rate = hedge->rate, gentlest = GENTLE / (rate * radius);
    vec block_sum[LONG_ROW / LANES], row_squares = measure_rows(rows, n, block_sum);
    double largest = lesser(gentlest * gentlest, set->unscaled_limit);
    *squares = vsum(row_squares);
    if (!vall(vless(row_squares, vsplat(largest))) ||
        !check_squares(rows, LANES * n, limit, squares))
        return false;
    EACH_VECTOR(k, n) sum[k] += block_sum[k];

    unscaled state[USUAL_GROUPS];
    vec weights[USUAL_GROUPS], losses[USUAL_GROUPS] = {0}, *points = set->points;
    vec costs[LANES], totals[LANES], lows[LANES], highs[LANES];
    vec idle = vtrim(VZERO, USUAL_GROUPS - 1, *set->count, NAN); /* which vmin and vmax drop */
    start_points(set, state);
    UNROLLED(k, USUAL_GROUPS) weights[k] = hedge->weights[k];
    _Pragma("GCC unroll 1") for (int r = 0; r < LANES; r++) {
        vec z[USUAL_GROUPS];
        step_points(points, n, radius, state, rows + r * n, row_squares[r], z);
        vec cost = weights[0] * z[0], total = weights[0], low = z[0], high = z[0];
        UNROLLED(k, USUAL_GROUPS) {
            if (k > 0) {
                vec real = k < USUAL_GROUPS - 1 ? z[k] : z[k] + idle;
                cost += weights[k] * z[k], total += weights[k];
                low = vmin(real, low), high = vmax(real, high);
            }
            losses[k] += z[k];
            weights[k] *= vexp_gentle(-rate * z[k]);
        }
        costs[r] = cost, totals[r] = total, lows[r] = low, highs[r] = high;
    }
    UNROLLED(k, USUAL_GROUPS) set->scales[k] = state[k].scale;
    vec spans = vfold(HIGHEST, highs) - vfold(LOWEST, lows);
    *paid = vfold(SUM, costs) / vfold(SUM, totals);
    fixed_rate_settle(hedge, *set->count, USUAL_GROUPS * LANES, losses, vsum(spans * spans));
    return true;
}
