/* Tells a long loop when to hand control back, so that Ctrl-C and progress bars stay lively. */
#ifndef FO_DEADLINE_H
#define FO_DEADLINE_H

#include <time.h>

#include "simd/vec.h"

#define SLICE_SECONDS 0.04
/* The clock is read once in this many numbers processed, so that it costs nothing. */
#define WORK_PER_LOOK 16384

typedef struct {
    double started;
    int64_t work;
} deadline;

INLINE double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

INLINE deadline new_deadline(void) { return (deadline){now(), 0}; }

INLINE bool time_is_up(deadline *slice, int64_t work) {
    if ((slice->work += work) < WORK_PER_LOOK) return false;
    slice->work = 0;
    return fabs(now() - slice->started) > SLICE_SECONDS; /* the clock may be set back */
}

#endif
