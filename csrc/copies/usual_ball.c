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
        state[k] = start_unscaled(squares[0][k] + squares[1][k], vsplat(1), set->steps[k],
                                  set->domain->radius);
}

/* One step, and the copies' losses z from before it. Stores bound this loop, so the first of two
 * steps only leaves its moves in `owed`, and the second makes both. */
INLINE void step_points(vec *points, int64_t n, double radius, unscaled *state, const double *g,
                        double g_squares, bool is_second, vec *owed, vec *z) {
    vec sums[2][USUAL_GROUPS] = {0};
    BY_HALVES(j, half, n, {
        UNROLLED(k, USUAL_GROUPS) {
            vec point = points[k * n + j];
            if (is_second) point -= owed[k] * g[j - n];
            sums[half][k] += point * g[j];
            if (is_second) points[k * n + j] = point - state[k].move * g[j];
        }
        if (is_second && half == 0) prefetch(g, PREFETCH_DISTANCE + 2 * j);
    });
    UNROLLED(k, USUAL_GROUPS) {
        vec products = sums[0][k] + sums[1][k];
        z[k] = state[k].scale * products, owed[k] = state[k].move;
        follow_step(state + k, g_squares, products, radius);
    }
}

/* The weights, and what they have seen since they were last taken afresh. */
typedef struct {
    vec weights[USUAL_GROUPS], losses[USUAL_GROUPS];
    vec idle; /* NaN in the lanes without a copy, which vmin and vmax drop; otherwise 0 */
    double rate;
} scoreboard;

/* A number from each of LANES rounds, not yet summed or compared over the lanes. */
typedef struct {
    vec cost[LANES], total[LANES], low[LANES], high[LANES];
} round_sums;

INLINE void weigh(scoreboard *board, const vec *z, round_sums *out, int r) {
    vec cost = board->weights[0] * z[0], total = board->weights[0], low = z[0], high = z[0];
    UNROLLED(k, USUAL_GROUPS) {
        if (k > 0) {
            vec real = k < USUAL_GROUPS - 1 ? z[k] : z[k] + board->idle;
            cost += board->weights[k] * z[k], total += board->weights[k];
            low = vmin(real, low), high = vmax(real, high);
        }
        board->losses[k] += z[k];
        board->weights[k] *= vexp_gentle(-board->rate * z[k]);
    }
    out->cost[r] = cost, out->total[r] = total, out->low[r] = low, out->high[r] = high;
}

int64_t play_usual_ball(copies *set, fixed_rate *hedge, const double *rows, int64_t count,
                        double limit, double *squares, vec *sum, fo_charge *charges) {
    int64_t n = set->domain->dim, done = 0;
    double radius = set->domain->radius, gentlest = GENTLE / (hedge->rate * radius);
    double largest = lesser(gentlest * gentlest, set->unscaled_limit);
    vec squared_widths = VZERO, *points = set->points;
    unscaled state[USUAL_GROUPS] = {0};
    scoreboard board = {.idle = vtrim(VZERO, USUAL_GROUPS - 1, *set->count, NAN),
                        .rate = hedge->rate};
    UNROLLED(k, USUAL_GROUPS) board.weights[k] = hedge->weights[k];
    for (; done + LANES <= count; done += LANES, rows += LANES * n) {
        vec rows_sum[LONG_USUAL_ROW / LANES], row_squares = measure_rows(rows, n, rows_sum);
        double all_squares = vsum(row_squares);
        if (!vall(vless(row_squares, vsplat(largest))) ||
            !check_squares(rows, LANES * n, limit, &all_squares))
            break;
        *squares += all_squares;
        EACH_VECTOR(k, n) sum[k] += rows_sum[k];
        if (done == 0 || has_grown(set->scales, USUAL_GROUPS)) start_points(set, state);
        round_sums sums;
        _Pragma("GCC unroll 1") for (int first = 0; first < LANES; first += 2) {
            vec z[USUAL_GROUPS], owed[USUAL_GROUPS];
            UNROLLED(i, 2) {
                int r = first + i;
                step_points(points, n, radius, state, rows + r * n, row_squares[r], i == 1, owed,
                            z);
                weigh(&board, z, &sums, r);
            }
        }
        UNROLLED(k, USUAL_GROUPS) set->scales[k] = state[k].scale;
        vec spans = vfold(HIGHEST, sums.high) - vfold(LOWEST, sums.low);
        vec paid = vfold(SUM, sums.cost) / vfold(SUM, sums.total);
        squared_widths += spans * spans;
        EACH_LANE(r) charges[done + r] = charge_for(set->domain, rows + r * n, 0, paid[r]);
    }
    contain_growth(set);
    if (done)
        fixed_rate_settle(hedge, *set->count, USUAL_GROUPS * LANES, board.losses,
                          vsum(squared_widths));
    return done;
}
