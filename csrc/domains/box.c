/* The box: lower ≤ x ≤ upper. */
#include "domains.h"

INLINE vec clamped(const fo_domain *domain, vec y, int64_t k) {
    int64_t n = domain->dim;
    return vmin(vload(domain->upper, k, n, 0), vmax(vload(domain->lower, k, n, 0), y));
}

static bool project_point(const fo_domain *domain, const double *y, double *x) {
    int64_t n = domain->dim;
    EACH_VECTOR(k, n) vstore(x, k, n, clamped(domain, vload(y, k, n, 0), k));
    return true;
}

static bool contains(const fo_domain *domain, const double *x, int64_t rows, double slack) {
    for (; rows > 0; rows--, x += domain->dim)
        EACH_VECTOR(k, domain->dim) {
            vec entries = vload(x, k, domain->dim, 0);
            vec distance = vabs(entries - clamped(domain, entries, k));
            if (!vall(vless_equal(distance, vsplat(slack)))) return false;
        }
    return true;
}

static double least(const fo_domain *domain, const double *g) {
    int64_t n = domain->dim;
    vec sum = VZERO;
    EACH_VECTOR(k, n) {
        vec slope = vload(g, k, n, 0);
        sum += vmin(slope * vload(domain->lower, k, n, 0), slope * vload(domain->upper, k, n, 0));
    }
    return vsum(sum);
}

const fo_geometry PER_ISA(fo_box) = {
    .project = project_point, .contains = contains, .least = least};
