/* Ader's commonest case on a loss of the margin ⟨row, x⟩: USUAL_GROUPS of copies across the lanes
 * on a ball, and gradients too small to change any weight much in a round.
 *
 * One pass takes a round's unscaled step and finds the next round's margins, and all but the points
 * stay in registers. A round depends only on the saved state, so where a call begins changes no
 * bit. */
#include "copies.h"

/* The points' inner products with a row and with themselves, before scaling. */
typedef struct {
    vec with_row[USUAL_GROUPS], with_self[USUAL_GROUPS];
} products;

/* points −= moves·row, unless `moves` is NULL; then their products for the `next` row. */
INLINE products move_and_multiply(vec *points, int64_t n, const vec *moves, const double *row,
                                  const double *next) {
    products out = {0};
    _Pragma("GCC unroll 2") for (int64_t j = 0; j < n; j++) {
        vec entry = vsplat(row[j]), next_entry = vsplat(next[j]);
        UNROLLED(k, USUAL_GROUPS) {
            vec point = points[k * n + j];
            if (moves) points[k * n + j] = point -= moves[k] * entry;
            out.with_row[k] += point * next_entry, out.with_self[k] += point * point;
        }
    }
    return out;
}

/* The width of the margins; `idle` is NaN in the last group's idle lanes, which vmin and vmax drop.
 */
INLINE double span_of(const vec *margins, vec idle) {
    vec low = margins[0], high = margins[0];
    UNROLLED(k, USUAL_GROUPS) {
        vec real = k < USUAL_GROUPS - 1 ? margins[k] : margins[k] + idle;
        if (k > 0) low = vmin(real, low), high = vmax(real, high);
    }
    return vhighest(high) - vlowest(low);
}

int64_t play_usual_margins(copies *set, fixed_rate *hedge, const fo_loss *loss, int64_t first,
                           int64_t count, double limit, vec *copy_squares, fo_charge *charges) {
    const fo_domain *domain = set->domain;
    int64_t n = domain->dim, done = 0;
    double radius = domain->radius, rate = hedge->rate, total = hedge->total;
    double gentlest = lesser(GENTLE / (rate * domain->diameter), limit);
    double largest = lesser(gentlest * gentlest, set->unscaled_limit);
    const double *row = loss->rows + first * n;
    vec scales[USUAL_GROUPS], weights[USUAL_GROUPS], *points = set->points;
    vec idle = vtrim(VZERO, USUAL_GROUPS - 1, *set->count, NAN),
        *cumulative = hedge->pool.cumulative;
    UNROLLED(k, USUAL_GROUPS) scales[k] = set->scales[k], weights[k] = hedge->weights[k];
    products now = move_and_multiply(points, n, NULL, row, row);
    for (; done < count && !has_grown(scales, USUAL_GROUPS); done++, row += n) {
        vec margins[USUAL_GROUPS], moves[USUAL_GROUPS], mixed = NOTHING, totals = NOTHING;
        UNROLLED(k, USUAL_GROUPS) {
            margins[k] = scales[k] * now.with_row[k];
            mixed += weights[k] * margins[k];
        }
        double row_squares = squares_of(row, n), margin = vsum(mixed) * (1 / total), whole = margin;
        if (RARELY(domain->off_origin)) whole += loss_at_ball_center(domain, row);
        tangent local = at_margin(loss, first + done, whole);
        double slope = local.slope, g_squares = slope * (slope * row_squares);
        if (RARELY(!is_usable_loss(local.value) || !is_tame(slope, row_squares, largest))) break;

        /* What the next slope waits for comes first. */
        UNROLLED(k, USUAL_GROUPS) {
            moves[k] = slope * (set->steps[k] / scales[k]);
            vec squares = SQUARES_AFTER(now.with_self[k], moves[k], row_squares, now.with_row[k]);
            scales[k] = scale_within(scales[k], squares, radius);
            totals += weights[k] *= vexp_gentle(slope * (rate * (margin - margins[k])));
        }
        total = vsum(totals);
        double span = span_of(margins, idle) * slope;
        hedge->squared_widths += span * span;
        UNROLLED(k, USUAL_GROUPS) {
            cumulative[k] += slope * (margins[k] - margin);
            copy_squares[k] += g_squares;
        }
        now = move_and_multiply(points, n, moves, row, done + 1 < count ? row + n : row);
        charges[done] = (fo_charge){local.value, 0};
        EACH_VECTOR(k, n) prefetch(row, PREFETCH_DISTANCE + k * LANES);
    }
    UNROLLED(k, USUAL_GROUPS) set->scales[k] = scales[k], hedge->weights[k] = weights[k];
    hedge->total = total;
    contain_growth(set);
    return done;
}
