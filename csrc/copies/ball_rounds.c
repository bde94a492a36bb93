/* LANES rounds of every copy on a ball at once, for long rows that are known in advance.
 *
 * A step on a ball only adds a multiple of the gradient and rescales. So the steps can run on
 * inner products alone, and the copies are read twice and written once for all the rounds. */
#include "copies.h"

/* Points multiplied with the gradients in one sweep: as many as the registers hold. */
#define TILE (LANES == 8 ? 3 : 2)
/* Coordinates in one sweep, so that the gradients stay in the first cache for the next. */
#define STRIP 256

#define EACH_POINT(i, count) _Pragma("GCC unroll 4") for (int i = 0; i < (count); i++)

/* Inner products, not yet summed over the lanes. */
typedef struct {
    vec copies[LANES + 1][FO_MAX_COPIES]; /* with each round's gradient, then with themselves */
    vec gram[LANES][LANES];               /* of gradient r with gradients q ≥ r */
} partial_sums;

/* A run of coordinates of the LANES gradients. */
typedef struct {
    const double *rows;
    int64_t stride, start, length;
} strip;

INLINE void gather(vec *sum, vec more, strip part) { *sum = part.start ? *sum + more : more; }

INLINE void multiply_copies(partial_sums *out, const copies *set, int64_t first, int count,
                            strip part) {
    const vec *points = row_points(set, first) + part.start / LANES;
    int64_t stride = vectors_for(part.stride);
    vec sums[TILE][LANES] = {0}, squares[TILE] = {0};
    FOR_VECTORS(k, end, part.length, {
        vec x[TILE];
        EACH_POINT(i, count) x[i] = points[i * stride + k], squares[i] += x[i] * x[i];
        EACH_LANE(r) {
            vec g = in_register(vload(part.rows + r * part.stride, k, end, 0));
            EACH_POINT(i, count) sums[i][r] += x[i] * g;
        }
    });
    EACH_POINT(i, count) {
        EACH_LANE(r) gather(&out->copies[r][first + i], sums[i][r], part);
        gather(&out->copies[LANES][first + i], squares[i], part);
    }
}

/* Rows `first` to `last` of the Gram matrix. */
INLINE void multiply_gradients(partial_sums *out, int first, int last, strip part) {
    vec sums[LANES][LANES] = {0};
    FOR_VECTORS(k, end, part.length, {
        vec g[LANES];
        EACH_LANE(q) {
            if (q >= first) g[q] = in_register(vload(part.rows + q * part.stride, k, end, 0));
            EACH_LANE(r) if (first <= r && r <= last && r <= q) sums[r][q] += g[r] * g[q];
        }
    });
    EACH_LANE(r) EACH_LANE(q) {
        if (first <= r && r <= last) gather(&out->gram[r][q], sums[r][q], part);
    }
}

static void multiply_all(partial_sums *out, const copies *set, const double *rows) {
    int64_t n = set->domain->dim, count = *set->count;
    int64_t start = 0;
    do {
        strip part = {rows + start, n, start, n - start < STRIP ? n - start : STRIP};
        int64_t i = 0;
        multiply_gradients(out, 0, LANES == 8 ? 2 : LANES - 1, part);
        if (LANES == 8) multiply_gradients(out, 3, LANES - 1, part);
        for (; i + TILE <= count; i += TILE) multiply_copies(out, set, i, TILE, part);
        if (TILE > 2 && i + 2 == count) multiply_copies(out, set, i, 2, part);
        if (i + 1 == count) multiply_copies(out, set, i, 1, part);
    } while ((start += STRIP) < n);
    for (int r = 0; r <= LANES; r++)
        for (int64_t i = count; i % LANES; i++) out->copies[r][i] = VZERO;
}

/* Runs the steps on the inner products. Afterwards each point must become
 * moves[LANES]·point − Σ moves[r]·(gradient r). */
INLINE void step_products(const copies *set, const partial_sums *sums, const vec gram[LANES],
                          vec z[LANES][MAX_GROUPS], vec moves[LANES + 1][MAX_GROUPS]) {
    double radius = set->domain->radius;
    vec squares[MAX_GROUPS];
    EACH_VECTOR(k, *set->count) {
        vec scale = set->scales[k];
        EACH_LANE(r) z[r][k] = scale * vfold(SUM, sums->copies[r] + k * LANES);
        squares[k] = scale * (scale * vfold(SUM, sums->copies[LANES] + k * LANES));
    }
    /* The groups are innermost, so that their square roots overlap. */
    EACH_LANE(r) EACH_VECTOR(k, *set->count) {
        const double *with = (const double *)&gram[r];
        vec steps = set->steps[k], moved = squares[k] + steps * (steps * with[r] - 2 * z[r][k]);
        vec shrink = moves[r][k] = ball_shrink(moved, radius);
        squares[k] = vmin(moved, vsplat(radius * radius));
        EACH_LANE(q) if (q > r) z[q][k] = shrink * (z[q][k] - steps * with[q]);
    }
    EACH_VECTOR(k, *set->count) {
        vec shrink = vsplat(1);
        for (int r = LANES - 1; r >= 0; r--) moves[r][k] = set->steps[k] * (shrink *= moves[r][k]);
        moves[LANES][k] = set->scales[k] * shrink;
    }
}

/* Moves `count` vectors of every copy, from vector k on. */
INLINE void move_vectors(copies *set, const double *rows, vec moves[LANES + 1][MAX_GROUPS],
                         int64_t k, int count, int64_t end) {
    int64_t n = set->domain->dim, stride = vectors_for(n), copy_count = *set->count;
    vec g[TILE][LANES], *points = set->points + k;
    EACH_POINT(c, count) EACH_LANE(r) {
        g[c][r] = vload(rows + r * n, k + c, end, 0);
        prefetch(rows, LANES * (n + (k + c) * LANES + r)); /* free, as arithmetic bounds this */
    }
    for (int64_t i = 0; i < copy_count; i++, points += stride) {
        vec x[TILE];
        EACH_POINT(c, count) x[c] = ((double *)moves[LANES])[i] * points[c];
        EACH_LANE(r) EACH_POINT(c, count) x[c] -= ((double *)moves[r])[i] * g[c][r];
        EACH_POINT(c, count) points[c] = x[c];
    }
}

bool step_ball_rounds(copies *set, const double *rows, double limit, double *squares,
                      vec z[LANES][MAX_GROUPS]) {
    int64_t n = set->domain->dim, k = 0;
    partial_sums sums;
    vec gram[LANES], moves[LANES + 1][MAX_GROUPS];
    multiply_all(&sums, set, rows);
    *squares = 0;
    EACH_LANE(r) gram[r] = vfold(SUM, sums.gram[r]), *squares += gram[r][r];
    if (!check_squares(rows, LANES * n, limit, squares)) return false;
    step_products(set, &sums, gram, z, moves);
    for (; (k + TILE) * LANES <= n; k += TILE)
        move_vectors(set, rows, moves, k, TILE, (k + TILE) * LANES);
    for (; k * LANES < n; k++) move_vectors(set, rows, moves, k, 1, n);
    EACH_VECTOR(group, *set->count) set->scales[group] = vsplat(1);
    return true;
}
