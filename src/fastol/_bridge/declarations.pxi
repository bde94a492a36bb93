# What the bridge uses of csrc/fastol.h.

cdef extern from "fastol.h" nogil:
    ctypedef bint c_bool "bool"
    enum: FO_MAX_COPIES, FO_MAX_FIELDS, FO_SAMPLE_TOTALS
    enum: FO_SETTING, FO_SAVED, FO_SHOWN
    const double FO_LARGEST_LOSS
    ctypedef enum fo_shape: FO_BALL, FO_BOX, FO_SIMPLEX, FO_L1_BALL, FO_CUSTOM
    ctypedef enum fo_loss_kind:
        FO_LINEAR, FO_QUADRATIC, FO_COMPILED, FO_PYTHON, FO_SQUARED, FO_ABSOLUTE, FO_HUBER
        FO_PINBALL, FO_LOGISTIC, FO_HINGE, FO_LOG_WEALTH
    ctypedef enum fo_score:
        FO_SQUARED_ERROR, FO_ABSOLUTE_ERROR, FO_PERCENTAGE_ERROR, FO_PINBALL_ERROR

    ctypedef struct fo_hook:
        void *context
        c_bool (*call)(void *, const char *, const double *, int64_t, double *, int64_t) noexcept nogil

    ctypedef struct fo_geometry:
        c_bool (*contains)(const fo_domain *, const double *, int64_t, double) noexcept nogil

    ctypedef struct fo_domain:
        const fo_geometry *geometry
        fo_shape shape
        int64_t dim
        double diameter, radius, floor
        const double *center
        const double *lower
        const double *upper
        c_bool off_origin
        fo_hook hook

    ctypedef double (*compiled_loss "fo_compiled_loss")(
        int64_t, const double *, double *, int64_t) noexcept nogil

    ctypedef struct fo_loss:
        fo_loss_kind kind
        const double *rows
        const double *targets
        double parameter
        compiled_loss compiled
        double (*python)(void *, int64_t, const double *, double *, int64_t) noexcept nogil
        void *context
        int64_t first

    ctypedef struct fo_field:
        const char *name
        int roles
        const int64_t *length
        int64_t columns

    ctypedef struct fo_algorithm:
        void (*start)(fo_learner *) noexcept nogil
        void (*resume)(fo_learner *) noexcept nogil
        void (*predict)(fo_learner *) noexcept nogil

    ctypedef struct fo_learner:
        const fo_algorithm *algorithm
        fo_domain domain
        fo_hook hook
        int64_t t, copies
        int norm
        double limit, value
        double *play
        double *gradient
        fo_field *fields
        int field_count

    ctypedef struct fo_run:
        fo_learner *learner
        double slack
        double *scratch
        c_bool voided, tracing, comparator_refused
        int64_t every, rounds
        const fo_field **traced

    ctypedef struct fo_chunk:
        fo_loss loss
        int64_t rows, done, comparator_stride
        const double *comparator
        double *iterates
        double *samples

    ctypedef struct fo_aggregation:
        fo_learner *learner
        fo_score score
        double tau
        int64_t rows, block, delay, issued, learnt, refused
        const double *forecasts
        const double *outcomes
        const double *awake
        double *prediction
        double *weights
        double *scratch

    ctypedef struct fo_kernels:
        const char *isa
        const fo_geometry **geometries
        c_bool (*project_rows)(const fo_domain *, const double *, double *, int64_t) noexcept nogil
        fo_learner *(*create)(const char *, const fo_domain *, int64_t) noexcept nogil
        void (*destroy)(fo_learner *) noexcept nogil
        c_bool (*update)(fo_learner *, const double *) noexcept nogil
        double (*certificate)(fo_learner *, double) noexcept nogil
        void (*show)(fo_learner *) noexcept nogil
        int64_t (*read)(const fo_field *, double *) noexcept nogil
        void (*write)(const fo_field *, const double *) noexcept nogil
        c_bool (*feed)(fo_run *, fo_chunk *) noexcept nogil
        c_bool (*aggregate)(fo_aggregation *) noexcept nogil
        double *(*sample)(fo_run *, double *) noexcept nogil

    const fo_kernels *fo_supported_kernels(int index)
