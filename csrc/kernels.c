/* The table through which the bridge reaches one instruction set. */
#include <float.h>

#include "domains/domains.h"
#include "kernels.h"

#define QUOTE_(text) #text
#define QUOTE(text) QUOTE_(text)

/* Rows are checked and projected about this many numbers at a time, while they are in the cache. */
#define SLICE 1024

static bool project_rows(const fo_domain *domain, const double *y, double *x, int64_t rows) {
    /* In place, all of y is checked first, so that a refusal loses none of it. */
    int64_t n = domain->dim, slice = x == y              ? rows
                                     : n < SLICE / LANES ? SLICE / LANES / n * LANES
                                                         : 1;
    for (; rows > 0; rows -= slice, y += slice * n, x += slice * n) {
        int64_t done = 0;
        slice = smaller(slice, rows);
        if (!all_within(y, slice * n, DBL_MAX)) return false;
        if (domain->geometry->project_many)
            done = domain->geometry->project_many(domain, y, x, slice);
        for (; done < slice; done++)
            if (!project(domain, y + done * n, x + done * n)) return false;
    }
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
