/* The life of a learner: creation by name, its fields, and its certificate. */
#include <stdlib.h>
#include <string.h>

#include "kernels.h"
#include "learner.h"

#define LEARNER(name) extern const fo_algorithm PER_ISA(fo_##name);
#include "learners/registry.h"
#undef LEARNER

static const fo_algorithm *const algorithms[] = {
#define LEARNER(name) &PER_ISA(fo_##name),
#include "learners/registry.h"
};

#define CACHE_LINE 64

vec *reserve(fo_learner *learner, int64_t vectors) {
    /* calloc, so that pages never used cost nothing. Each block starts with a link to the last. */
    void **block = calloc(1, sizeof(void *) + CACHE_LINE + (size_t)vectors * sizeof(vec));
    if (!block) {
        learner->out_of_memory = true;
        return NULL;
    }
    *block = learner->allocations;
    learner->allocations = block;
    char *start = (char *)(block + 1);
    return (vec *)(start + -(uintptr_t)start % CACHE_LINE);
}

fo_field *declare_field(fo_learner *learner, fo_field field) {
    if (learner->field_count == FO_MAX_FIELDS) {
        learner->out_of_memory = true;
        return NULL;
    }
    learner->fields[learner->field_count] = field;
    return &learner->fields[learner->field_count++];
}

vec *declare_vector(fo_learner *learner, const char *name, int roles, const int64_t *length,
                    int64_t capacity, double padding) {
    double *data = (double *)reserve(learner, vectors_for(capacity));
    for (int64_t j = *length; data && j < vectors_for(capacity) * LANES; j++) data[j] = padding;
    declare_field(learner,
                  (fo_field){.name = name, .roles = roles, .data = data, .length = length});
    return (vec *)data;
}

void destroy_learner(fo_learner *learner) {
    while (learner->allocations) {
        void **block = learner->allocations;
        learner->allocations = *block;
        free(block);
    }
    free(learner);
}

fo_learner *create_learner(const char *name, const fo_domain *domain, int64_t copies) {
    const fo_algorithm *algorithm = NULL;
    for (size_t i = 0; i < sizeof algorithms / sizeof *algorithms; i++)
        if (strcmp(algorithms[i]->name, name) == 0) algorithm = algorithms[i];
    if (!algorithm || copies < 0 || copies > FO_MAX_COPIES) return NULL;
    fo_learner *learner = calloc(1, algorithm->size);
    if (!learner) return NULL;
    learner->algorithm = algorithm;
    learner->domain = *domain;
    learner->copies = copies;
    learner->limit = FO_LARGEST;
    learner->play = (double *)reserve(learner, vectors_for(domain->dim));
    learner->gradient = (double *)reserve(learner, vectors_for(domain->dim));
    algorithm->declare(learner);
    if (!learner->out_of_memory) return learner;
    destroy_learner(learner);
    return NULL;
}

bool update_learner(fo_learner *learner, const double *g) {
    fo_charge unused;
    if (!learner->algorithm->learn(learner, g, &unused)) return false;
    learner->t++;
    return true;
}

double certificate_of(fo_learner *learner, double path_length) {
    if (learner->domain.diameter == 0) return 0;
    if (!learner->algorithm->certificate) return INFINITY;
    double bound = learner->algorithm->certificate(learner, path_length);
    return isnan(bound) ? INFINITY : bound; /* ∞·0, from an infinite path before any gradient */
}

void show_learner(fo_learner *learner) {
    if (learner->field_count > 0) learner->algorithm->predict(learner); /* the play is a field */
    if (learner->algorithm->show) learner->algorithm->show(learner);
}

static int64_t field_size(const fo_field *field) {
    return (field->length ? *field->length : 1) * (field->columns ? field->columns : 1);
}

/* Where the index-th number of a field, in row-major order, is kept. */
static double *field_entry(const fo_field *field, int64_t index) {
    if (!field->columns) return field->data + index;
    int64_t row = index / field->columns, column = index % field->columns;
    return field->data + (row / field->tile * field->stride + column) * field->tile +
           row % field->tile;
}

int64_t read_field(const fo_field *field, double *out) {
    int64_t size = field_size(field);
    for (int64_t i = 0; i < size; i++) out[i] = *field_entry(field, i);
    return size;
}

void write_field(const fo_field *field, const double *in) {
    for (int64_t i = 0, size = field_size(field); i < size; i++) *field_entry(field, i) = in[i];
}
