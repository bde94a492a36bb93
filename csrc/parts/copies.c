/* The copies' memory, and reading them as points. */
#include "copies.h"

void declare_copies(fo_learner *learner, copies *set, int64_t capacity) {
    int64_t n = learner->domain.dim;
    set->domain = &learner->domain;
    set->count = &learner->copies;
    set->points = reserve(learner, vectors_for(capacity) * n);
    set->rows = reserve(learner, (capacity + 1) * vectors_for(n));
    set->scales = declare_vector(learner, "copy_scales", FO_SAVED, set->count, capacity, 1);
    declare_field(learner, (fo_field){"copies", FO_SAVED, (double *)set->points, set->count, n});
}

INLINE double origin(const fo_domain *domain, int64_t j) {
    return domain->off_origin ? domain->center[j] : 0;
}

void start_copies(copies *set, int64_t capacity) {
    const fo_domain *domain = set->domain;
    EACH_VECTOR(group, capacity) {
        set->scales[group] = vsplat(1);
        for (int64_t j = 0; domain->shape != FO_BALL && j < domain->dim; j++)
            group_points(set, group)[j] = vsplat(domain->center[j]);
    }
}

void blend_copies(const copies *set, const vec *weights, double total, vec *x) {
    const fo_domain *domain = set->domain;
    int64_t n = domain->dim;
    double share = 1 / total;
    EACH_VECTOR(k, n) {
        vec terms[LANES] = {0};
        EACH_VECTOR(group, *set->count) {
            const vec *points = group_points(set, group) + k * LANES;
            vec factors = weights[group] * set->scales[group];
            for (int lane = 0; lane < LANES; lane++)
                if (k * LANES + lane < n) terms[lane] += factors * points[lane];
        }
        x[k] = vsums(terms) * share;
        if (domain->off_origin) x[k] += vload(domain->center, k, n, 0);
    }
}

void unpack_copies(copies *set) {
    for (int64_t i = 0; i < *set->count; i++) {
        const vec *points = group_points(set, i / LANES);
        double *row = (double *)copy_row_of(set, i), scale = set->scales[i / LANES][i % LANES];
        for (int64_t j = 0; j < set->domain->dim; j++)
            row[j] = origin(set->domain, j) + scale * points[j][i % LANES];
    }
}

void pack_copies(copies *set) {
    for (int64_t i = 0; i < *set->count; i++) {
        vec *points = group_points(set, i / LANES);
        const double *row = (double *)copy_row_of(set, i);
        set->scales[i / LANES][i % LANES] = 1;
        for (int64_t j = 0; j < set->domain->dim; j++)
            points[j][i % LANES] = row[j] - origin(set->domain, j);
    }
}
