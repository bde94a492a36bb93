/* The five geometries, and what kernels that work on several points at once share with them. */
#ifndef FO_DOMAINS_H
#define FO_DOMAINS_H

#include "../fastol.h"
#include "../simd/rows.h"

extern const fo_geometry PER_ISA(fo_ball), PER_ISA(fo_box), PER_ISA(fo_simplex),
    PER_ISA(fo_l1_ball), PER_ISA(fo_custom);

INLINE bool project(const fo_domain *domain, const double *y, double *x) {
    return domain->geometry->project(domain, y, x);
}

/* What vector k of a point adds to its measure. Entries past the point's end are 0. */
typedef vec measure_terms(const fo_domain *, vec entries, int64_t k);

/* Whether each row's measure lies in [low, high]. LANES rows share one sum over the lanes. */
INLINE bool measures_within(const fo_domain *domain, measure_terms *terms, const double *x,
                            int64_t rows, double low, double high) {
    int64_t n = domain->dim;
    for (int64_t first = 0; first < rows; first += LANES) {
        vec parts[LANES] = {0};
        FOR_VECTORS(k, end, n,
                    EACH_LANE(r) if (first + r < rows) parts[r] +=
                    terms(domain, vload(x + (first + r) * n, k, end, 0), k));
        vec sums = vtrim(vfold(SUM, parts), 0, rows - first, low);
        if (!vall(vless_equal(vsplat(low), sums)) || !vall(vless_equal(sums, vsplat(high))))
            return false;
    }
    return true;
}

/* What a gradient can lose in every coordinate without changing any projected step. */
INLINE double common_offset(const fo_domain *domain, const double *g) {
    return domain->shape == FO_SIMPLEX ? extent_of(g, domain->dim).low : 0;
}

/* ⟨g, c⟩ for kernels that keep a ball's points relative to its centre c. */
INLINE double loss_at_ball_center(const fo_domain *domain, const double *g) {
    return domain->off_origin ? dot(g, domain->center, domain->dim) : 0;
}

INLINE vec ball_center(const fo_domain *domain, int64_t k) {
    return domain->off_origin ? vload(domain->center, k, domain->dim, 0) : VZERO;
}

/* The factors that project points of these squared norms onto a ball. */
INLINE vec ball_shrink(vec squares, double radius) {
    vec shrink = vover_sqrt(vsplat(radius), squares);
    return vselect(vless(vsplat(radius * radius), squares), shrink, vsplat(1));
}

/* What a simplex has to share out above its floor. */
INLINE double simplex_mass(const fo_domain *domain) {
    return greater(1 - (double)domain->dim * domain->floor, 0);
}

#endif
