/* The table through which the bridge reaches one instruction set. */
#include <float.h>

#include "domains/domains.h"
#include "kernels.h"

#define QUOTE_(text) #text
#define QUOTE(text) QUOTE_(text)

static bool project_rows(const fo_domain *domain, const double *y, double *x, int64_t rows) {
    int64_t n = domain->dim, done = 0;
    /* All of y is checked before any of x is written, as they may be the same array. */
    if (!all_within(y, rows * n, DBL_MAX)) return false;
    if (domain->geometry->project_many) done = domain->geometry->project_many(domain, y, x, rows);
    for (; done < rows; done++)
        if (!project(domain, y + done * n, x + done * n)) return false;
    return true;
}

const fo_kernels PER_ISA(fo_kernels) = {
    .isa = QUOTE(FO_ISA),
    .geometries = {[FO_BALL] = &PER_ISA(fo_ball),
                   [FO_BOX] = &PER_ISA(fo_box),
                   [FO_SIMPLEX] = &PER_ISA(fo_simplex),
                   [FO_L1_BALL] = &PER_ISA(fo_l1_ball),
                   [FO_CUSTOM] = &PER_ISA(fo_custom)},
    .project_rows = project_rows,
    .create = create_learner,
    .destroy = destroy_learner,
    .update = update_learner,
    .certificate = certificate_of,
    .show = show_learner,
    .read = read_field,
    .write = write_field,
    .feed = feed_run,
    .aggregate = aggregate_forecasts,
    .sample = sample_run,
};
