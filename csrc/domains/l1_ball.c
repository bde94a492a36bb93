/* The L1 ball: Σ |x| ≤ radius. */
#include "threshold.h"

static bool contains(const fo_domain *domain, const double *x, double slack) {
    vec sum = VZERO;
    EACH_VECTOR(k, domain->dim) sum += vabs(vload(x, k, domain->dim, 0));
    return vsum(sum) <= domain->radius + slack;
}

static bool project_point(const fo_domain *domain, const double *y, double *x) {
    int64_t n = domain->dim;
    if (contains(domain, y, 0)) {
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
