/* The entry points of one instruction set; fastol.h says what each does. */
#ifndef FO_KERNELS_H
#define FO_KERNELS_H

#include "fastol.h"
#include "simd/vec.h"

#define create_learner PER_ISA(fo_create_learner)
#define destroy_learner PER_ISA(fo_destroy_learner)
#define update_learner PER_ISA(fo_update_learner)
#define certificate_of PER_ISA(fo_certificate_of)
#define show_learner PER_ISA(fo_show_learner)
#define read_field PER_ISA(fo_read_field)
#define write_field PER_ISA(fo_write_field)
#define feed_run PER_ISA(fo_feed_run)
#define sample_run PER_ISA(fo_sample_run)
#define aggregate_forecasts PER_ISA(fo_aggregate_forecasts)

fo_learner *create_learner(const char *name, const fo_domain *, int64_t copies);
void destroy_learner(fo_learner *);
bool update_learner(fo_learner *, const double *g);
double certificate_of(fo_learner *, double path_length);
void show_learner(fo_learner *);
int64_t read_field(const fo_field *, double *out);
void write_field(const fo_field *, const double *in);
bool feed_run(fo_run *, fo_chunk *);
double *sample_run(fo_run *, double *out);
bool aggregate_forecasts(fo_aggregation *);

#endif
