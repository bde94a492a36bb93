/* One step of copies that lie in rows. */
#include "../parts/descent.h"
#include "copies.h"

INLINE vec *draft_of(const copies *set, int64_t i) {
    return set->drafts + i * vectors_for(set->domain->dim);
}

const double *draft_copy(copies *set, int64_t i) {
    vec *draft = draft_of(set, i), *point = row_points(set, i);
    double scale = ((double *)set->scales)[i];
    EACH_VECTOR(k, set->domain->dim) draft[k] = ball_center(set->domain, k) + scale * point[k];
    return (double *)draft;
}

bool step_draft(copies *set, int64_t i, const double *g, double offset, double factor) {
    double step = factor * ((double *)set->steps)[i];
    vec *draft = draft_of(set, i), *spare = draft_of(set, *set->count);
    if (set->entropy_floor == 0) return projected_step(set->domain, draft, g, offset, step, spare);
    entropic_step(draft, set->domain->dim, g, offset, step, set->entropy_floor);
    return true;
}

void adopt_drafts(copies *set) {
    for (int64_t i = 0; i < *set->count; i++) {
        vec *draft = draft_of(set, i), *point = row_points(set, i);
        ((double *)set->scales)[i] = 1;
        EACH_VECTOR(k, set->domain->dim) point[k] = draft[k] - ball_center(set->domain, k);
    }
}

static bool step_one_by_one(copies *set, const double *g, double offset, double factor, vec *z) {
    EACH_VECTOR(k, *set->count) z[k] = VZERO;
    for (int64_t i = 0; i < *set->count; i++) {
        ((double *)z)[i] = dot_less(g, offset, (const vec *)draft_copy(set, i), set->domain->dim);
        if (!step_draft(set, i, g, offset, factor)) return false;
    }
    adopt_drafts(set);
    return true;
}

static bool step_on_ball(copies *set, const double *g, double offset, double factor, vec *z) {
    int64_t n = set->domain->dim, count = *set->count;
    (void)offset;
    EACH_VECTOR(group, count) {
        vec losses[LANES] = {0}, squares[LANES] = {0};
        for (int64_t i = group * LANES; i < count && i < (group + 1) * LANES; i++) {
            vec *point = row_points(set, i), loss = VZERO, square = VZERO;
            double scale = ((double *)set->scales)[i], step = factor * ((double *)set->steps)[i];
            FOR_VECTORS(k, end, n, {
                vec slope = vload(g, k, end, 0), moved = scale * point[k] - step * slope;
                loss += point[k] * slope;
                square += moved * moved;
                point[k] = moved;
            });
            losses[i % LANES] = loss, squares[i % LANES] = square;
        }
        z[group] = set->scales[group] * vfold(SUM, losses);
        set->scales[group] = ball_shrink(vfold(SUM, squares), set->domain->radius);
    }
    contain_growth(set);
    return true;
}

copies_step *step_in_rows(const copies *set) {
    return set->domain->shape == FO_BALL ? step_on_ball : step_one_by_one;
}
