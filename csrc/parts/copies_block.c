/* Eight rounds of every copy on a ball at once, for long rows known in advance.
 *
 * A step on a ball only adds a multiple of the gradient and rescales. So the eight steps can run
 * on inner products alone, and the copies are read twice and written once for all of them. */
#include "copies.h"

#define B BALL_BLOCK
#define EACH_ROUND(r) for (int r = 0; r < B; r++)
#define TILE 4

/* The inner products of TILE rows with TILE others: a tile fits the registers. */
INLINE void gram_tile(const double *rows, int64_t n, int first, int second, double gram[B][B]) {
    vec sums[TILE * TILE] = {0};
    EACH_VECTOR(k, n) {
        vec left[TILE], right[TILE];
        for (int r = 0; r < TILE; r++) {
            left[r] = vload(rows + (first + r) * n, k, n, 0);
            right[r] = vload(rows + (second + r) * n, k, n, 0);
        }
        for (int r = 0; r < TILE; r++)
            for (int q = first == second ? r : 0; q < TILE; q++)
                sums[r * TILE + q] += left[r] * right[q];
    }
    for (int i = 0; i < TILE * TILE; i += LANES) {
        vec products = vsums(sums + i);
        for (int lane = 0; lane < LANES; lane++)
            gram[first + (i + lane) / TILE][second + (i + lane) % TILE] = products[lane];
    }
}

/* One group of copies, as inner products with the gradients and with themselves. */
typedef struct {
    vec products[B], squares, shrinks[B];
} shadow;

INLINE void cast_shadow(shadow *out, const vec *points, vec scale, const double *rows, int64_t n) {
    vec products[B] = {0}, squares = VZERO;
    for (int64_t j = 0; j < n; j++) {
        squares += points[j] * points[j];
        EACH_ROUND(r) products[r] += points[j] * rows[r * n + j];
    }
    EACH_ROUND(r) out->products[r] = scale * products[r];
    out->squares = scale * (scale * squares);
}

INLINE void step_shadow(shadow *group, int r, vec steps, double gram[B][B], double radius) {
    vec edge = vsplat(ball_edge(radius));
    vec squares = group->squares + steps * (steps * gram[r][r] - 2 * group->products[r]);
    vec shrink = group->shrinks[r] = radius / vsqrt(vmax(squares, edge));
    group->squares = vmin(squares, edge);
    for (int q = r + 1; q < B; q++)
        group->products[q] = shrink * (group->products[q] - steps * gram[r][q]);
}

INLINE void move_points(vec *points, vec scale, vec steps, const shadow *group, const double *rows,
                        int64_t n, uintptr_t ahead) {
    vec moves[B], shrink = vsplat(1);
    for (int r = B - 1; r >= 0; r--) moves[r] = steps * (shrink *= group->shrinks[r]);
    scale *= shrink;
    for (int64_t j = 0; j < n; j++) {
        vec point = scale * points[j];
        EACH_ROUND(r) point -= moves[r] * rows[r * n + j];
        points[j] = point;
        /* This loop is bound by arithmetic, so the next rows come from memory for free. */
        __builtin_prefetch((const void *)(ahead + (uintptr_t)j * B * sizeof(double)), 0, 2);
    }
}

bool step_ball_block(copies *set, const double *rows, double limit, double *squares,
                     vec z[BALL_BLOCK][MAX_GROUPS]) {
    int64_t n = set->domain->dim, count = *set->count;
    double gram[B][B];
    gram_tile(rows, n, 0, 0, gram);
    gram_tile(rows, n, 0, TILE, gram);
    gram_tile(rows, n, TILE, TILE, gram);
    EACH_ROUND(r) {
        squares[r] = gram[r][r];
        if (!check_squares(rows + r * n, n, limit, squares + r)) return false;
    }
    shadow groups[MAX_GROUPS];
    EACH_VECTOR(k, count) cast_shadow(groups + k, group_points(set, k), set->scales[k], rows, n);
    EACH_ROUND(r) EACH_VECTOR(k, count) { /* groups innermost, so that their square roots overlap */
        z[r][k] = groups[k].products[r];
        step_shadow(groups + k, r, set->steps[k], gram, set->domain->radius);
    }
    EACH_VECTOR(k, count) {
        move_points(group_points(set, k), set->scales[k], set->steps[k], groups + k, rows, n,
                    (uintptr_t)(rows + B * n));
        set->scales[k] = vsplat(1);
    }
    return true;
}
