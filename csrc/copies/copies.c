/* The copies' memory, and what is read from them in either layout. */
#include "copies.h"

void declare_copies(fo_learner *learner, copies *set, int64_t capacity) {
    int64_t n = learner->domain.dim;
    set->domain = &learner->domain;
    set->count = &learner->copies;
    set->points = reserve(learner, vectors_for(capacity) * LANES * vectors_for(n));
    set->drafts = reserve(learner, (capacity + 1) * vectors_for(n));
    if (learner->domain.shape == FO_BALL && n >= LONG_ROW)
        set->workspace = reserve(learner, WORKSPACE);
    set->scales = declare_vector(learner, "copy_scales", FO_SAVED, set->count, capacity, 1);
    if (learner->domain.shape == FO_SIMPLEX)
        set->shares = declare_vector(learner, "copy_shares", FO_SAVED, set->count, capacity, 0);
    set->saved = declare_field(
        learner, (fo_field){"copies", FO_SAVED, (double *)set->points, set->count, n, n, LANES});
}

void start_copies(copies *set, bool one_by_one) {
    const fo_domain *domain = set->domain;
    int64_t n = domain->dim;
    int64_t long_row = vectors_for(*set->count) == USUAL_GROUPS ? LONG_USUAL_ROW : LONG_ROW;
    set->in_rows = one_by_one || domain->shape == FO_L1_BALL || domain->shape == FO_CUSTOM ||
                   (domain->shape == FO_BALL && n >= long_row);
    set->step = set->in_rows ? step_in_rows(set) : step_in_lanes(set);
    if (set->in_rows) set->saved->stride = vectors_for(n) * LANES, set->saved->tile = 1;
    EACH_VECTOR(k, *set->count) set->scales[k] = vsplat(1);
    if (domain->shape == FO_BALL) {
        double step = largest_magnitude((double *)set->steps, *set->count);
        set->unscaled_limit = unscaled_limit(domain->radius, step);
        return;
    }
    if (set->in_rows) {
        for (int64_t i = 0; i < *set->count; i++)
            copy_row((double *)row_points(set, i), domain->center, n);
    } else {
        EACH_VECTOR(k, *set->count) {
            for (int64_t j = 0; j < n; j++) group_points(set, k)[j] = vsplat(domain->center[j]);
        }
    }
}

void duplicate_last(copies *set) {
    int64_t n = set->domain->dim, twin = *set->count - 1, last = twin - 1;
    ((double *)set->scales)[twin] = ((double *)set->scales)[last];
    if (set->in_rows) {
        EACH_VECTOR(k, n) row_points(set, twin)[k] = row_points(set, last)[k];
        return;
    }
    for (int64_t j = 0; j < n; j++) {
        double coordinate = group_points(set, last / LANES)[j][last % LANES];
        /* The idle lanes after it need a point of the domain too. */
        for (int64_t lane = twin % LANES; lane < LANES; lane++)
            group_points(set, twin / LANES)[j][lane] = coordinate;
    }
}

/* Vector k of Σ factors_i·points_i. */
INLINE vec blend_lanes(const copies *set, const vec *factors, int64_t k, int64_t end) {
    vec terms[LANES] = {0};
    EACH_VECTOR(group, *set->count) {
        const vec *points = group_points(set, group) + k * LANES;
        EACH_LANE(lane) {
            if (k * LANES + lane < end) terms[lane] += factors[group] * points[lane];
        }
    }
    return vfold(SUM, terms);
}

INLINE vec blend_rows(const copies *set, const vec *factors, int64_t k) {
    vec sum = VZERO;
    for (int64_t i = 0; i < *set->count; i++) sum += ((double *)factors)[i] * row_points(set, i)[k];
    return sum;
}

void blend_copies(const copies *set, const vec *weights, double total, vec *x) {
    vec factors[MAX_GROUPS];
    double share = 1 / total;
    EACH_VECTOR(group, *set->count) factors[group] = weights[group] * set->scales[group];
    FOR_VECTORS(k, end, set->domain->dim, {
        vec sum = set->in_rows ? blend_rows(set, factors, k) : blend_lanes(set, factors, k, end);
        x[k] = ball_center(set->domain, k) + share * sum;
    });
}

void copy_margins(const copies *set, const double *row, vec *margins) {
    int64_t n = set->domain->dim;
    EACH_VECTOR(group, *set->count) {
        vec sums[2] = {0};
        if (set->in_rows)
            for (int64_t i = group * LANES; i < *set->count && i < (group + 1) * LANES; i++)
                sums[0][i % LANES] = dot(row, (double *)row_points(set, i), n);
        else
            BY_HALVES(j, half, n, sums[half] += group_points(set, group)[j] * row[j]);
        margins[group] = sums[0] + sums[1];
    }
}

void absorb_scales(copies *set) {
    int64_t n = set->domain->dim;
    if (set->in_rows)
        for (int64_t i = 0; i < *set->count; i++)
            EACH_VECTOR(k, n) row_points(set, i)[k] *= ((double *)set->scales)[i];
    EACH_VECTOR(group, *set->count) {
        for (int64_t j = 0; !set->in_rows && j < n; j++)
            group_points(set, group)[j] *= set->scales[group];
        set->scales[group] = vsplat(1);
    }
}
