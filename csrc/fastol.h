/* The interface of the compiled core: domains, losses, learners, and the loops that join them.
 *
 * A function that returns false, or fewer rows than it was given, has refused a row: it holds a
 * number that is not finite or too large, or a callback failed. The learner is then exactly as it
 * was before that row. The caller works out the message. */
#ifndef FASTOL_H
#define FASTOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* With entries up to this size, no sum of squares over any run can overflow. */
#define FO_LARGEST 1e140
#define FO_LARGEST_LOSS 1e288
#define FO_MAX_COPIES 40
#define FO_MAX_FIELDS 24
#define FO_MAX_BLOCK 64 /* rounds that a learner is given at once */

/* Calls back into Python, for custom domains and for learners written in Python. Each returns
 * false on failure, and writes its output only on success. */
typedef struct {
    void *context;
    bool (*call)(void *context, const char *method, const double *in, int64_t in_size, double *out,
                 int64_t out_size);
} fo_hook;

/* ---- Domains ---- */

typedef enum { FO_BALL, FO_BOX, FO_SIMPLEX, FO_L1_BALL, FO_CUSTOM } fo_shape;

typedef struct fo_domain fo_domain;

typedef struct {
    /* y and x may be the same array. */
    bool (*project)(const fo_domain *, const double *y, double *x);
    /* Whether all of these consecutive points lie within `slack` of the domain. */
    bool (*contains)(const fo_domain *, const double *x, int64_t rows, double slack);
    /* The least ⟨g, x⟩ over the domain; NaN where it is unknown. */
    double (*least)(const fo_domain *, const double *g);
    /* Optional: projects some leading rows together, and returns how many. */
    int64_t (*project_many)(const fo_domain *, const double *y, double *x, int64_t rows);
} fo_geometry;

struct fo_domain {
    const fo_geometry *geometry;
    fo_shape shape;
    int64_t dim;
    double diameter, radius, floor;
    const double *center, *lower, *upper;
    bool off_origin; /* whether a ball's centre needs adding */
    fo_hook hook;
};

/* ---- Losses ---- */

typedef enum {
    FO_LINEAR,
    FO_QUADRATIC,
    FO_COMPILED,
    FO_PYTHON,
    /* The rest depend on x only through the margin ⟨row, x⟩. */
    FO_SQUARED,
    FO_ABSOLUTE,
    FO_HUBER,
    FO_PINBALL,
    FO_LOGISTIC,
    FO_HINGE,
    FO_LOG_WEALTH
} fo_loss_kind;

typedef double (*fo_compiled_loss)(int64_t t, const double *x, double *gradient, int64_t dim);

typedef struct {
    fo_loss_kind kind;
    const double *rows, *targets;
    double parameter; /* Huber's δ or the pinball's τ */
    fo_compiled_loss compiled;
    double (*python)(void *context, int64_t t, const double *x, double *gradient, int64_t dim);
    void *context;
    int64_t first; /* added to the t that a callback sees */
} fo_loss;

/* ---- Learners ---- */

/* A round's loss is paid + offset. On a simplex the offset is what every expert loses, and is
 * kept apart so that the regret keeps its digits. */
typedef struct {
    double paid, offset;
} fo_charge;

typedef enum {
    FO_SETTING = 1, /* written once, before `start` */
    FO_SAVED = 2,   /* needed to continue to the bit */
    FO_SHOWN = 4    /* part of `learner.state` */
} fo_role;

/* A named scalar, vector or matrix of a learner. All state crosses to Python through these. */
typedef struct {
    const char *name;
    int roles;
    double *data;
    const int64_t *length; /* NULL for a scalar; it grows where copies are born */
    /* A matrix keeps (i, j) at (i / tile × stride + j) × tile + i % tile. Otherwise all are 0. */
    int64_t columns, stride, tile;
} fo_field;

typedef struct fo_learner fo_learner;

typedef struct {
    const char *name;
    size_t size;
    /* Names the fields and reserves memory, without touching it. */
    void (*declare)(fo_learner *);
    /* Writes the play into `play`. */
    void (*predict)(fo_learner *);
    /* One round on the gradient g. */
    bool (*learn)(fo_learner *, const double *g, fo_charge *);

    /* The rest are optional. */
    void (*start)(fo_learner *);  /* after the settings are written */
    void (*resume)(fo_learner *); /* after `t` is restored, before the saved fields are */
    void (*show)(fo_learner *);   /* before the shown fields are read */
    double (*certificate)(fo_learner *, double path_length);
    /* The logarithm of a weight that may have underflowed, up to a constant. */
    double (*log_weight)(fo_learner *, int64_t expert);
    /* Takes some leading rows of linear losses together, and returns how many. */
    int64_t (*learn_many)(fo_learner *, const double *rows, int64_t count, fo_charge *);
    /* Rounds `first`, … of a loss that is not linear, in place of predict, evaluate and learn.
     * Returns how many came before a refusal. */
    int64_t (*learn_losses)(fo_learner *, const fo_loss *, int64_t first, int64_t count,
                            fo_charge *);
} fo_algorithm;

/* Each algorithm's own struct starts with this one. */
struct fo_learner {
    const fo_algorithm *algorithm;
    fo_domain domain;
    fo_hook hook;
    int64_t t, copies;
    int norm;                /* of the path length */
    double limit;            /* the largest gradient entry that it accepts */
    double value;            /* the last loss evaluated, kept to explain a refusal */
    double *play, *gradient; /* padded with zeros to whole vectors */
    /* How many rows `learn_many` has added up in `gradient`, sparing the run a pass over them. */
    int64_t rows_summed;
    fo_field fields[FO_MAX_FIELDS];
    int field_count;
    void *allocations;
    bool out_of_memory;
};

/* ---- Runs ---- */

typedef struct {
    double sum, error;
} fo_sum;

/* A run's totals. Start from zeros, with the members up to `traced` set. */
typedef struct {
    fo_learner *learner;
    double slack;    /* how far a comparator may lie outside the domain */
    double *scratch; /* 3 × dim zeros */
    bool voided;     /* whether the certificate does not apply */
    int64_t every;
    bool tracing;
    const fo_field *traced[FO_MAX_FIELDS + 1]; /* ends with NULL */

    int64_t rounds;
    fo_sum loss, regret, path;
    bool compared, curved, comparator_refused;
} fo_run;

typedef struct {
    fo_loss loss;
    int64_t rows, done;
    const double *comparator;  /* or NULL */
    int64_t comparator_stride; /* 0 for one point */
    double *iterates;          /* or NULL */
    double *samples;           /* advances as samples are written */
} fo_chunk;

/* A sample is these totals, then each traced field; one that can grow takes FO_MAX_COPIES. */
enum { FO_SAMPLE_LOSS, FO_SAMPLE_REGRET, FO_SAMPLE_PATH, FO_SAMPLE_BOUND, FO_SAMPLE_TOTALS };

/* ---- Forecast aggregation ---- */

typedef enum {
    FO_SQUARED_ERROR,
    FO_ABSOLUTE_ERROR,
    FO_PERCENTAGE_ERROR,
    FO_PINBALL_ERROR
} fo_score;

typedef struct {
    fo_learner *learner;
    fo_score score;
    double tau;
    int64_t rows, block, delay;
    const double *forecasts, *outcomes, *awake; /* awake may be NULL */
    double *prediction, *weights;               /* each may be NULL */
    double *scratch;                            /* 3 × dim + 32 zeros */
    int64_t issued, learnt, refused;
} fo_aggregation;

/* ---- One set of kernels for each instruction set ---- */

typedef struct {
    const char *isa;
    const fo_geometry *geometries[FO_CUSTOM + 1];
    bool (*project_rows)(const fo_domain *, const double *y, double *x, int64_t rows);

    /* NULL for an unknown name, or when memory runs out. */
    fo_learner *(*create)(const char *algorithm, const fo_domain *, int64_t copies);
    void (*destroy)(fo_learner *);
    bool (*update)(fo_learner *, const double *g);
    double (*certificate)(fo_learner *, double path_length);
    void (*show)(fo_learner *);
    int64_t (*read)(const fo_field *, double *out); /* returns the count of numbers */
    void (*write)(const fo_field *, const double *in);

    /* These two return after some 40 ms, finished or not, so that signals can be handled. */
    bool (*feed)(fo_run *, fo_chunk *);
    bool (*aggregate)(fo_aggregation *);
    double *(*sample)(fo_run *, double *out); /* returns the end of what it wrote */
} fo_kernels;

/* The index-th set that this processor can run, widest first; NULL after the last. */
const fo_kernels *fo_supported_kernels(int index);

#endif
