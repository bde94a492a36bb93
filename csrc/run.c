/* The one run loop. It takes a block of rounds at a time: first the comparator's side, then the
 * learner's, then the totals, while the block is still in the cache. */
#include "deadline.h"
#include "kernels.h"
#include "learner.h"

#define BLOCK_NUMBERS 4096
#define LONG_ROUND 200000 /* beyond this dimension a block of rounds would hold up Ctrl-C */

/* The run's scratch memory. The gradients' sum, less offsets, gives the best fixed point. */
INLINE double *gradient_sum(const fo_run *run) { return run->scratch; }
INLINE double *gradient_error(const fo_run *run) { return run->scratch + run->learner->domain.dim; }
INLINE double *last_comparator(const fo_run *run) {
    return run->scratch + 2 * run->learner->domain.dim;
}

/* Compensated summation, for doubles and vectors alike: the error does not grow with the rounds. */
#define ADD_EXACTLY(type, sum, error, term)                                                        \
    do {                                                                                           \
        type addend = (term), total = sum + addend, taken = total - sum;                           \
        error += (sum - (total - taken)) + (addend - taken);                                       \
        sum = total;                                                                               \
    } while (0)

INLINE void add(fo_sum *to, double term) { ADD_EXACTLY(double, to->sum, to->error, term); }
INLINE double total_of(fo_sum sum) { return sum.sum + sum.error; }

/* For up to LANES rows of the comparator from round t on: each one's distance from the one before,
 * and its product with the loss's row, if there is one. `norm` is a constant. */
INLINE void measure_comparator(const fo_chunk *chunk, int64_t t, int64_t count, int64_t n, int norm,
                               const double *before, double *hops, double *products) {
    int64_t stride = chunk->comparator_stride;
    const double *u = chunk->comparator + t * stride;
    const double *rows = chunk->loss.rows ? chunk->loss.rows + t * n : NULL;
    vec distances[LANES] = {0}, margins[LANES] = {0};
    FOR_VECTORS(k, end, n, {
        vec previous = vload(before, k, end, 0);
        EACH_LANE(r)
            if (r < count) {
                vec entries = in_register(vload(u + r * stride, k, end, 0)),
                    hop = entries - previous;
                distances[r] += norm == 1 ? vabs(hop) : hop * hop;
                if (rows) margins[r] += entries * vload(rows + r * n, k, end, 0);
                previous = entries;
                prefetch(u, PREFETCH_DISTANCE + (k * LANES + r) * LANES);
                prefetch(rows, PREFETCH_DISTANCE + (k * LANES + r) * LANES);
            }
    });
    vec sums = vfold(SUM, distances);
    *(unaligned_vec *)hops = norm == 1 ? sums : vsqrt(sums);
    *(unaligned_vec *)products = vfold(SUM, margins);
}

/* Voids the certificate if the comparator leaves the domain. Returns how many rows are usable. */
static int64_t check_comparator(fo_run *run, const double *u, int64_t stride, int64_t count) {
    const fo_domain *domain = &run->learner->domain;
    if (domain->geometry->contains(domain, u, stride ? count : 1, run->slack)) return count;
    run->voided = true;
    for (int64_t i = 0; i < count; i++)
        if (!all_within(u + i * stride, domain->dim, FO_LARGEST)) return i;
    return count;
}

/* Checks the comparator's rows, follows its path and finds its losses. Returns the rows done. */
static int64_t follow_comparator(fo_run *run, const fo_chunk *chunk, int64_t count, double *costs) {
    fo_learner *learner = run->learner;
    const fo_loss *loss = &chunk->loss;
    int64_t n = learner->domain.dim, stride = chunk->comparator_stride, first = chunk->done;
    const double *u = chunk->comparator + first * stride;
    double hops[FO_MAX_BLOCK];
    bool has_moved = !run->compared;
    for (int64_t i = 0; i < count; i += LANES) {
        const double *before = i ? u + (i - 1) * stride : run->compared ? last_comparator(run) : u;
        if (learner->norm == 1)
            measure_comparator(chunk, first + i, count - i, n, 1, before, hops + i, costs + i);
        else
            measure_comparator(chunk, first + i, count - i, n, 2, before, hops + i, costs + i);
        has_moved |= !vall(vless_equal(*(unaligned_vec *)(hops + i), VZERO));
    }
    int64_t usable = has_moved ? check_comparator(run, u, stride, count) : count;
    if (loss->kind == FO_LINEAR && usable == count && all_within(costs, count, FO_LARGEST_LOSS)) {
        add(&run->path, sum_of(hops, count));
    } else {
        /* Round by round, so that where chunks begin changes no bit. */
        for (int64_t i = 0; i < usable; i++) {
            if (has_margin(loss))
                costs[i] = at_margin(loss, first + i, costs[i]).value;
            else if (loss->kind != FO_LINEAR)
                costs[i] = evaluate(loss, first + i, u + i * stride, n, (vec *)learner->gradient);
            if (RARELY(!is_usable_loss(costs[i]))) {
                learner->value = costs[i];
                return i;
            }
            if (hops[i] != 0) add(&run->path, hops[i]);
        }
    }
    copy_row(last_comparator(run), u + (count - 1) * stride, n);
    run->compared = true;
    return usable;
}

/* Plays `count` rounds of the chunk, or up to the first that is refused. Returns how many. */
static int64_t play_block(fo_learner *learner, const fo_chunk *chunk, int64_t count,
                          fo_charge *charges) {
    const fo_algorithm *algorithm = learner->algorithm;
    const fo_loss *loss = &chunk->loss;
    int64_t n = learner->domain.dim, i = 0;
    learner->rows_summed = 0;
    bool is_linear = loss->kind == FO_LINEAR;
    if (!chunk->iterates && (is_linear ? !!algorithm->learn_many : !!algorithm->learn_losses)) {
        i = is_linear ? algorithm->learn_many(learner, loss->rows + chunk->done * n, count, charges)
                      : algorithm->learn_losses(learner, loss, chunk->done, count, charges);
        learner->t += i;
        if (!is_linear) return i;
    }
    for (int64_t t = chunk->done + i; i < count; i++, t++, learner->t++) {
        if (chunk->iterates) {
            algorithm->predict(learner);
            copy_row(chunk->iterates + t * n, learner->play, n);
        }
        charges[i].offset = 0;
        bool learnt = is_linear ? algorithm->learn(learner, loss->rows + t * n, &charges[i])
                      : algorithm->learn_losses
                          ? algorithm->learn_losses(learner, loss, t, 1, &charges[i])
                          : predict_query_learn(learner, loss, t, &charges[i].paid);
        if (RARELY(!learnt)) break;
    }
    return i;
}

static void sum_gradients(fo_run *run, const double *rows, int64_t count,
                          const fo_charge *charges) {
    int64_t n = run->learner->domain.dim, summed = run->learner->rows_summed;
    double *sums = gradient_sum(run), *errors = gradient_error(run);
    FOR_VECTORS(k, end, n, {
        vec block = summed ? ((vec *)run->learner->gradient)[k] : VZERO;
        vec sum = vload(sums, k, end, 0), error = vload(errors, k, end, 0);
        _Pragma("GCC unroll 8") for (int64_t i = summed; i < count; i++) block +=
            vload(rows + i * n, k, end, 0) - charges[i].offset;
        ADD_EXACTLY(vec, sum, error, block);
        vstore(sums, k, end, sum);
        vstore(errors, k, end, error);
    });
}

INLINE void sum_charges(fo_run *run, const fo_charge *charges, const double *costs, int64_t count) {
    double loss[2] = {0}, regret[2] = {0};
    BY_HALVES(i, half, count, {
        double whole = charges[i].paid + charges[i].offset;
        loss[half] += whole;
        regret[half] += costs ? whole - costs[i] : charges[i].paid;
    });
    add(&run->loss, loss[0] + loss[1]);
    add(&run->regret, regret[0] + regret[1]);
}

static void sum_block(fo_run *run, const fo_chunk *chunk, const fo_charge *charges,
                      const double *costs, int64_t count) {
    if (chunk->loss.kind != FO_LINEAR) {
        /* Round by round, so that where chunks begin changes no bit. */
        for (int64_t i = 0; i < count; i++)
            sum_charges(run, charges + i, costs ? costs + i : NULL, 1);
        run->curved = true;
        return;
    }
    sum_charges(run, charges, costs, count);
    if (!costs)
        sum_gradients(run, chunk->loss.rows + chunk->done * run->learner->domain.dim, count,
                      charges);
}

static double regret_so_far(fo_run *run) {
    if (run->compared || run->rounds == 0) return total_of(run->regret);
    if (run->curved) return NAN;
    const fo_domain *domain = &run->learner->domain;
    double *sum = run->learner->gradient;
    for (int64_t j = 0; j < domain->dim; j++)
        sum[j] = gradient_sum(run)[j] + gradient_error(run)[j];
    return total_of(run->regret) - domain->geometry->least(domain, sum);
}

double *sample_run(fo_run *run, double *out) {
    fo_learner *learner = run->learner;
    out[FO_SAMPLE_LOSS] = total_of(run->loss);
    out[FO_SAMPLE_REGRET] = regret_so_far(run);
    out[FO_SAMPLE_PATH] = total_of(run->path);
    out[FO_SAMPLE_BOUND] = run->voided ? INFINITY : certificate_of(learner, out[FO_SAMPLE_PATH]);
    out += FO_SAMPLE_TOTALS;
    if (run->tracing) show_learner(learner);
    for (const fo_field *const *field = run->traced; *field; field++) {
        int64_t size = read_field(*field, out);
        while ((*field)->length == &learner->copies && size < FO_MAX_COPIES) out[size++] = NAN;
        out += size;
    }
    return out;
}

/* A power of two, so that input converted in slices meets the same blocks as input that is not. */
static int64_t block_size(const fo_learner *learner) {
    int64_t n = learner->domain.dim, rows = FO_MAX_BLOCK;
    while (rows > 8 && rows * n > BLOCK_NUMBERS) rows /= 2;
    return n > LONG_ROUND ? 1 : rows;
}

bool feed_run(fo_run *run, fo_chunk *chunk) {
    fo_learner *learner = run->learner;
    fo_loss_kind kind = chunk->loss.kind;
    /* A callback may take any time, and may look at the learner's progress. */
    bool calls_back = kind == FO_COMPILED || kind == FO_PYTHON || learner->hook.call ||
                      learner->domain.shape == FO_CUSTOM;
    int64_t n = learner->domain.dim, block = calls_back ? 1 : block_size(learner);
    deadline slice = new_deadline();
    while (chunk->done < chunk->rows) {
        fo_charge charges[FO_MAX_BLOCK];
        double costs[FO_MAX_BLOCK];
        int64_t until_sample = run->every ? run->every - run->rounds % run->every : INT64_MAX;
        int64_t count = smaller(block - (run->rounds & (block - 1)), chunk->rows - chunk->done);
        count = smaller(count, until_sample);

        int64_t compared = chunk->comparator ? follow_comparator(run, chunk, count, costs) : count;
        int64_t played = play_block(learner, chunk, compared, charges);
        sum_block(run, chunk, charges, chunk->comparator ? costs : NULL, played);
        run->rounds += played;
        chunk->done += played;
        if (played < count) {
            run->comparator_refused = played == compared;
            return false;
        }
        if (count == until_sample) chunk->samples = sample_run(run, chunk->samples);
        if (time_is_up(&slice, calls_back ? WORK_PER_LOOK / 2 : count * n)) break;
    }
    return true;
}
