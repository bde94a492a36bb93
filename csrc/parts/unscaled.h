/* Steps on a ball that never rescale the point.
 *
 * The point is scale × v. A step subtracts move × g from v, with move = step/scale, and projecting
 * only lowers the scale. So a coordinate costs one operation, and ‖v‖² follows from inner products.
 * In exchange v grows, which is why only moderate steps are taken this way. */
#ifndef FO_UNSCALED_H
#define FO_UNSCALED_H

#include "../simd/vec.h"

/* A step may be this many radii long, so eight steps grow v by less than 1e49. */
#define LONGEST_STEP 1e6
/* Every kernel that leaves a scale below this folds it into v before it returns. */
#define SMALLEST_SCALE 1e-30
/* With radii and step sizes within this, nothing that grows with v overflows. */
#define MODERATE 1e60

INLINE bool has_grown(const vec *scales, int64_t groups) {
    vec least = scales[0];
    for (int64_t k = 1; k < groups; k++) least = vmin(least, scales[k]);
    return RARELY(vany(vless(least, vsplat(SMALLEST_SCALE))));
}

/* Gradients with less than this ‖g‖² may take unscaled steps. */
INLINE double unscaled_limit(double radius, double step) {
    bool is_moderate = radius > 1 / MODERATE && radius < MODERATE && step < MODERATE;
    double longest = LONGEST_STEP * radius / step;
    return is_moderate ? longest * longest : 0;
}

/* ‖v − move·g‖² from ‖v‖², ‖g‖² and ⟨v, g⟩, for doubles and vectors alike. */
#define SQUARES_AFTER(squares, move, g_squares, product)                                           \
    ((squares) + (move) * ((move) * (g_squares)-2 * (product)))

/* The scales that project points of these ‖v‖². Where that is 0, vmin drops the NaN. */
INLINE vec scale_within(vec scales, vec squares, double radius) {
    return vmin(vover_sqrt(vsplat(radius), squares), scales);
}

/* One point in each lane. */
typedef struct {
    vec squares, scale, move;
    vec step_per_radius;
} unscaled;

INLINE unscaled start_unscaled(vec squares, vec scales, vec steps, double radius) {
    return (unscaled){squares, scales, steps / scales, steps * (1 / radius)};
}

/* Follows v −= move·g, given ⟨v, g⟩ from before. A second root is quicker than a division. */
INLINE void follow_step(unscaled *point, double g_squares, vec products, double radius) {
    vec squares = point->squares = SQUARES_AFTER(point->squares, point->move, g_squares, products);
    point->scale = scale_within(point->scale, squares, radius);
    point->move = vmax(vover_sqrt(point->step_per_radius * squares, squares), point->move);
}

#endif
