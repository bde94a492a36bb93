/* The L1 ball: Σ |x| ≤ radius. */
#include "threshold.h"

INLINE vec magnitudes(const fo_domain *domain, vec entries, int64_t k) {
    (void)domain, (void)k;
    return vabs(entries);
}

static bool contains(const fo_domain *domain, const double *x, int64_t rows, double slack) {
    return measures_within(domain, magnitudes, x, rows, 0, domain->radius + slack);
}

static bool project_point(const fo_domain *domain, const double *y, double *x) {
    int64_t n = domain->dim;
    vec sum = VZERO;
    EACH_VECTOR(k, n) sum += vabs(vload(y, k, n, 0));
    if (vsum(sum) <= domain->radius) {
        copy_row(x, y, n);
        return true;
    }
    threshold tau = find_threshold(y, n, domain->radius, true);
    EACH_VECTOR(k, n) {
        vec entries = vload(y, k, n, 0), size = above(vabs(entries), tau);
        vstore(x, k, n, vselect(vless(entries, VZERO), 0 - size, size));
    }
    return true;
}

static double least(const fo_domain *domain, const double *g) {
    return -domain->radius * largest_magnitude(g, domain->dim);
}

const fo_geometry PER_ISA(fo_l1_ball) = {
    .project = project_point, .contains = contains, .least = least};
