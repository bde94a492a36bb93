/* The value and a subgradient of each loss. */
#ifndef FO_LOSSES_H
#define FO_LOSSES_H

#include "fastol.h"
#include "simd/rows.h"

typedef struct {
    double value, slope;
} tangent;

INLINE double sign(double x) { return (x > 0) - (x < 0); }

INLINE tangent huber(double error, double delta) {
    double slope = lesser(delta, greater(-delta, error));
    return (tangent){slope * (error - slope / 2), slope};
}

INLINE tangent pinball(double error, double tau) {
    double slope = (error > 0) - tau;
    return (tangent){slope * error, slope};
}

INLINE tangent logistic(double margin, double label) {
    double agreement = label * margin, small = exp(-fabs(agreement));
    double doubt = (agreement > 0 ? small : 1) / (1 + small);
    return (tangent){greater(0, -agreement) + log1p(small), -label * doubt};
}

INLINE tangent hinge(double margin, double label) {
    double shortfall = 1 - label * margin;
    return (tangent){greater(0, shortfall), shortfall > 0 ? -label : 0};
}

INLINE double signed_label(double label) {
    return label == 1 ? 1 : label == 0 || label == -1 ? -1 : NAN;
}

INLINE bool has_margin(const fo_loss *loss) { return loss->kind >= FO_SQUARED; }

/* Round t's loss as a function of the margin ⟨row, x⟩. */
INLINE tangent at_margin(const fo_loss *loss, int64_t t, double margin) {
    if (loss->kind == FO_LOG_WEALTH) return (tangent){-log(margin), -1 / margin};
    double target = loss->targets[t], error = margin - target;
    switch (loss->kind) {
    case FO_SQUARED:
        return (tangent){error * error, 2 * error};
    case FO_ABSOLUTE:
        return (tangent){fabs(error), sign(error)};
    case FO_HUBER:
        return huber(error, loss->parameter);
    case FO_PINBALL:
        return pinball(error, loss->parameter);
    case FO_LOGISTIC:
        return logistic(margin, signed_label(target));
    default:
        return hinge(margin, signed_label(target));
    }
}

INLINE bool is_usable_loss(double value) { return fabs(value) <= FO_LARGEST_LOSS; }

/* Whether the gradient slope × row needs no closer look, and has less than `most` as its ‖g‖². */
INLINE bool is_tame(double slope, double row_squares, double most) {
    double squares = slope * (slope * row_squares);
    return squares < most && row_squares > SMALLEST_SQUARE &&
           (squares >= SMALLEST_SQUARE || slope == 0);
}

/* Round t's loss at x, for any kind but FO_LINEAR. `gradient` is padded to whole vectors. */
INLINE double evaluate(const fo_loss *loss, int64_t t, const double *x, int64_t n, vec *gradient) {
    if (loss->kind == FO_PYTHON)
        return loss->python(loss->context, loss->first + t, x, (double *)gradient, n);
    if (loss->kind == FO_COMPILED) {
        /* A compiled callback cannot raise: one that fails leaves these, and is refused. */
        EACH_VECTOR(k, n) gradient[k] = vtrim(vsplat(NAN), k, n, 0);
        return loss->compiled(loss->first + t, x, (double *)gradient, n);
    }
    const double *row = loss->rows + t * n;
    if (loss->kind == FO_QUADRATIC) {
        vec squares = VZERO;
        EACH_VECTOR(k, n) {
            vec offset = vload(x, k, n, 0) - vload(row, k, n, 0);
            squares += offset * offset;
            gradient[k] = 2 * offset;
        }
        return vsum(squares);
    }
    tangent local = at_margin(loss, t, dot(row, x, n));
    EACH_VECTOR(k, n) gradient[k] = local.slope * vload(row, k, n, 0);
    return local.value;
}

#endif
