/* What every learner is built from: its memory, its named fields and a round of play. */
#ifndef FO_LEARNER_H
#define FO_LEARNER_H

#include "domains/domains.h"
#include "losses.h"

#define reserve PER_ISA(fo_reserve)
#define declare_field PER_ISA(fo_declare_field)
#define declare_vector PER_ISA(fo_declare_vector)

/* Zeroed vectors that live as long as the learner. NULL if memory runs out, in which case the
 * learner is destroyed after `declare`. */
vec *reserve(fo_learner *, int64_t vectors);

fo_field *declare_field(fo_learner *, fo_field);

/* A field of *length zeros, followed by `padding` up to `capacity` numbers in whole vectors. */
vec *declare_vector(fo_learner *, const char *name, int roles, const int64_t *length,
                    int64_t capacity, double padding);

INLINE void declare_scalar(fo_learner *learner, const char *name, int roles, double *scalar) {
    declare_field(learner, (fo_field){.name = name, .roles = roles, .data = scalar});
}

/* A field with one number for each coordinate. */
INLINE vec *declare_row(fo_learner *learner, const char *name, int roles, double padding) {
    return declare_vector(learner, name, roles, &learner->domain.dim, learner->domain.dim, padding);
}

/* Shows the play itself in `state`, and returns its buffer. A learner may keep its state there. */
INLINE vec *declare_play(fo_learner *learner, const char *name, int roles) {
    declare_field(learner, (fo_field){.name = name,
                                      .roles = roles,
                                      .data = learner->play,
                                      .length = &learner->domain.dim});
    return (vec *)learner->play;
}

/* `predict` for learners that keep the next play in `play` at all times. */
static inline void play_is_ready(fo_learner *learner) { (void)learner; }

static inline void play_uniformly(fo_learner *learner) {
    int64_t n = learner->domain.dim;
    EACH_VECTOR(k, n) ((vec *)learner->play)[k] = vtrim(vsplat(1 / (double)n), k, n, 0);
}

/* Keeps step × gradient within FO_LARGEST too. */
INLINE void limit_for_step(fo_learner *learner, double step) {
    learner->limit = FO_LARGEST / greater(step, 1);
}

/* Where `learn_many` adds up the rows that it counts in `rows_summed`. */
INLINE vec *row_sum(fo_learner *learner) {
    vec *sum = (vec *)learner->gradient;
    if (learner->rows_summed == 0)
        EACH_VECTOR(k, learner->domain.dim) sum[k] = VZERO;
    return sum;
}

/* Evaluates round t's loss at x into the learner's `value` and `gradient`. */
INLINE bool query(fo_learner *learner, const fo_loss *loss, int64_t t, const double *x) {
    learner->value = evaluate(loss, t, x, learner->domain.dim, (vec *)learner->gradient);
    return is_usable_loss(learner->value);
}

/* The usual round on a loss that is not linear. */
INLINE bool predict_query_learn(fo_learner *learner, const fo_loss *loss, int64_t t,
                                double *value) {
    fo_charge linearised;
    learner->algorithm->predict(learner);
    if (!query(learner, loss, t, learner->play)) return false;
    *value = learner->value;
    return learner->algorithm->learn(learner, learner->gradient, &linearised);
}

/* a·b with 0·∞ = 0, as the certificates need. */
INLINE double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

#endif
