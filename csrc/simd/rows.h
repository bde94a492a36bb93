/* Passes over one row of numbers. Those that check the row do so while they measure it. */
#ifndef FO_ROWS_H
#define FO_ROWS_H

#include "vec.h"

/* Squares below this have lost digits to underflow. */
#define SMALLEST_SQUARE 1e-300

INLINE void copy_row(double *to, const double *from, int64_t n) {
    EACH_VECTOR(k, n) vstore(to, k, n, vload(from, k, n, 0));
}

INLINE double dot(const double *a, const double *b, int64_t n) {
    vec even = VZERO, odd = VZERO; /* two sums, to halve the chain of additions */
    EACH_VECTOR(k, n) {
        vec next = even + vload(a, k, n, 0) * vload(b, k, n, 0);
        even = odd, odd = next;
    }
    return vsum(even + odd);
}

INLINE double sum_of(const double *row, int64_t n) {
    vec sum = VZERO;
    FOR_VECTORS(k, end, n, sum += vload(row, k, end, 0));
    return vsum(sum);
}

INLINE double squares_of(const double *row, int64_t n) {
    vec sum = VZERO;
    FOR_VECTORS(k, end, n, {
        vec entries = vload(row, k, end, 0);
        sum += entries * entries;
    });
    return vsum(sum);
}

/* Whether every entry lies within ±limit, which NaN does not. */
INLINE bool all_within(const double *row, int64_t n, double limit) {
    EACH_VECTOR(k, n) {
        if (!vall(vless_equal(vabs(vload(row, k, n, 0)), vsplat(limit)))) return false;
    }
    return true;
}

INLINE double largest_magnitude(const double *row, int64_t n) {
    vec top = VZERO;
    EACH_VECTOR(k, n) top = vmax(top, vabs(vload(row, k, n, 0)));
    return vhighest(top);
}

INLINE bool any_nan(vec a) { return !vall(vless_equal(a, a)); }

typedef struct {
    double low, high;
    bool has_nan;
} extent;

INLINE extent extent_of(const double *row, int64_t n) {
    vec low = vload(row, 0, n, row[0]), high = low, sum = low;
    for (int64_t k = 1; k * LANES < n; k++) {
        vec entries = vload(row, k, n, row[0]);
        low = vmin(low, entries);
        high = vmax(high, entries);
        sum += entries; /* min and max can drop a NaN; a sum cannot */
    }
    return (extent){vlowest(low), vhighest(high), any_nan(sum)};
}

INLINE double width(extent row) { return row.high - row.low; }

INLINE bool extent_within(extent row, double limit) {
    return !row.has_nan && row.high <= limit && row.low >= -limit;
}

/* The extents of LANES rows, one in each lane: a third of the work of finding them one by one. */
typedef struct {
    vec low, high;
    bool has_nan;
} extents;

INLINE extents extents_of(const double *rows, int64_t stride, int64_t n) {
    vec lows[LANES], highs[LANES], sums[2] = {0};
    EACH_LANE(r) lows[r] = highs[r] = vsplat(rows[r * stride]);
    FOR_VECTORS(
        k, end, n, EACH_LANE(r) {
            vec entries = vload(rows + r * stride, k, end, rows[r * stride]);
            lows[r] = vmin(lows[r], entries);
            highs[r] = vmax(highs[r], entries);
            sums[r % 2] += entries;
        });
    return (extents){vfold(LOWEST, lows), vfold(HIGHEST, highs), any_nan(sums[0] + sums[1])};
}

INLINE bool extents_within(extents rows, double limit) {
    return !rows.has_nan && !vany(vless(vsplat(limit), vmax(rows.high, -rows.low)));
}

/* Vector k of the row less `offset`, with zeros past its end. */
INLINE vec vload_less(const double *row, int64_t k, int64_t n, double offset) {
    return vload(row, k, n, offset) - offset;
}

/* ⟨g − offset, x⟩ */
INLINE double dot_less(const double *g, double offset, const vec *x, int64_t n) {
    vec sum = VZERO;
    EACH_VECTOR(k, n) sum += x[k] * vload_less(g, k, n, offset);
    return vsum(sum);
}

/* Checks a row by its sum of squares, looking at its entries only if that sum is extreme. A sum
 * that underflowed is rounded up, which keeps the certificates true. */
INLINE bool check_squares(const double *row, int64_t n, double limit, double *squares) {
    if (RARELY(!(*squares >= SMALLEST_SQUARE && *squares < limit * limit))) {
        if (!all_within(row, n, limit)) return false;
        if (*squares < SMALLEST_SQUARE && largest_magnitude(row, n) > 0) *squares = SMALLEST_SQUARE;
    }
    return true;
}

#endif
