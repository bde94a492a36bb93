/* One step of every copy. Each kernel takes one group of LANES copies and returns its losses. */
#include "../domains/threshold.h"
#include "copies.h"
#include "descent.h"

INLINE vec ball_step(vec *points, vec *scale, int64_t n, const double *g, vec steps,
                     double radius) {
    vec z = VZERO, even = VZERO, odd = VZERO, shrink = *scale;
    for (int64_t j = 0; j < n; j++) {
        vec point = points[j], moved = shrink * point - steps * g[j];
        vec next = even + moved * moved;
        z += point * g[j];
        points[j] = moved;
        even = odd, odd = next;
    }
    *scale = radius / vsqrt(vmax(even + odd, vsplat(ball_edge(radius))));
    return shrink * z;
}

INLINE vec box_step(vec *points, int64_t n, const double *g, vec steps, const double *lower,
                    const double *upper) {
    vec z = VZERO;
    for (int64_t j = 0; j < n; j++) {
        z += points[j] * g[j];
        points[j] = vmin(vmax(points[j] - steps * g[j], vsplat(lower[j])), vsplat(upper[j]));
    }
    return z;
}

INLINE vec simplex_step(vec *points, int64_t n, const double *g, double offset, vec steps,
                        double floor, double mass) {
    vec z = VZERO, sum = VZERO, count = VZERO;
    for (int64_t j = 0; j < n; j++) {
        vec loss = vsplat(g[j] - offset), point = points[j], moved = point - floor - steps * loss;
        vmask was_active = vless(vsplat(floor), point);
        z += point * loss;
        sum = vselect(was_active, sum + moved, sum);
        count = vselect(was_active, count + 1, count);
        points[j] = moved;
    }
    /* Any set of entries gives a level below the threshold, and last round's set is close. */
    vec level = find_thresholds(points, n, mass, vmax((sum - mass) / count, vsplat(-mass)));
    for (int64_t j = 0; j < n; j++) points[j] = floor + vmax(points[j] - level, VZERO);
    return z;
}

/* entropic_step of descent.h, with one point in each lane. */
INLINE vec entropy_step(vec *points, int64_t n, const double *g, double offset, vec steps,
                        double floor) {
    vec z = VZERO, total = VZERO;
    for (int64_t j = 0; j < n; j++) {
        z += points[j] * (g[j] - offset);
        total += points[j] *= vexp(steps * (offset - g[j]));
    }
    vec kappa, next = 1 / total;
    do {
        vec free_sum = VZERO, floored = VZERO;
        kappa = next;
        for (int64_t j = 0; j < n; j++) {
            vmask is_free = vless(vsplat(floor), kappa * points[j]);
            free_sum = vselect(is_free, free_sum + points[j], free_sum);
            floored = vselect(is_free, floored, floored + 1);
        }
        next = (1 - floor * floored) / free_sum;
        next = vselect(vless(VZERO, next), vmin(next, kappa), kappa);
    } while (vany(vless(next, kappa)));
    for (int64_t j = 0; j < n; j++) points[j] = vmax(kappa * points[j], vsplat(floor));
    return z;
}

static bool step_one_by_one(copies *set, const double *g, double factor, vec *z) {
    copy_margins(set, g, 0, z);
    unpack_copies(set);
    for (int64_t i = 0; i < *set->count; i++) {
        double step = factor * ((double *)set->steps)[i];
        vec *spare = copy_row_of(set, *set->count);
        if (!projected_step(set->domain, copy_row_of(set, i), g, 0, step, spare)) return false;
    }
    pack_copies(set);
    return true;
}

bool step_copies(copies *set, const double *g, double offset, double factor, vec *z) {
    const fo_domain *domain = set->domain;
    int64_t n = domain->dim, count = *set->count;
    if (domain->shape == FO_L1_BALL || domain->shape == FO_CUSTOM)
        return step_one_by_one(set, g, factor, z);
    EACH_VECTOR(k, count) {
        vec *points = group_points(set, k), steps = factor * set->steps[k];
        if (domain->shape == FO_BALL)
            z[k] = ball_step(points, set->scales + k, n, g, steps, domain->radius);
        else if (domain->shape == FO_BOX)
            z[k] = box_step(points, n, g, steps, domain->lower, domain->upper);
        else if (set->entropy_floor > 0)
            z[k] = entropy_step(points, n, g, offset, steps, set->entropy_floor);
        else
            z[k] = simplex_step(points, n, g, offset, steps, domain->floor, simplex_mass(domain));
    }
    return true;
}
