/* The Euclidean ball: ‖x − center‖ ≤ radius. */
#include "domains.h"

INLINE vec from_center(const fo_domain *domain, const double *y, int64_t k) {
    return vload(y, k, domain->dim, 0) - ball_center(domain, k);
}

/* ‖unit · (y − center)‖² */
INLINE double squared_distance(const fo_domain *domain, const double *y, double unit) {
    vec sum = VZERO;
    EACH_VECTOR(k, domain->dim) {
        vec offset = unit * from_center(domain, y, k);
        sum += offset * offset;
    }
    return vsum(sum);
}

static bool project_point(const fo_domain *domain, const double *y, double *x) {
    int64_t n = domain->dim;
    double unit = 1, squares = squared_distance(domain, y, 1);
    if (squares <= domain->radius * domain->radius) {
        copy_row(x, y, n);
        return true;
    }
    if (RARELY(isinf(squares))) squares = squared_distance(domain, y, unit = 0x1p-600);
    double shrink = domain->radius / sqrt(squares);
    EACH_VECTOR(k, n) {
        vstore(x, k, n, ball_center(domain, k) + unit * from_center(domain, y, k) * shrink);
    }
    return true;
}

INLINE vec squares_from_center(const fo_domain *domain, vec entries, int64_t k) {
    vec offset = entries - ball_center(domain, k);
    return offset * offset;
}

static bool contains(const fo_domain *domain, const double *x, int64_t rows, double slack) {
    double reach = domain->radius + slack;
    return measures_within(domain, squares_from_center, x, rows, 0, reach * reach);
}

static double least(const fo_domain *domain, const double *g) {
    int64_t n = domain->dim;
    double squares = dot(g, g, n), unit = 1;
    if (RARELY(isinf(squares) || squares < SMALLEST_SQUARE)) {
        unit = isinf(squares) ? 0x1p-600 : 0x1p600;
        squares = squared_distance(&(fo_domain){.dim = n}, g, unit);
    }
    return loss_at_ball_center(domain, g) - domain->radius * (sqrt(squares) / unit);
}

const fo_geometry PER_ISA(fo_ball) = {
    .project = project_point, .contains = contains, .least = least};
