/* The primitives of vec.h on eight lanes. */
#include <immintrin.h>

#define LANES 8
typedef double vec __attribute__((vector_size(64)));
typedef __mmask8 vmask;

INLINE vec vsplat(double x) { return _mm512_set1_pd(x); }
INLINE vmask vless(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ); }
INLINE vmask vless_equal(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
INLINE bool vany(vmask mask) { return mask != 0; }
INLINE vec vselect(vmask mask, vec a, vec b) { return _mm512_mask_mov_pd(b, mask, a); }
INLINE vec vmin(vec a, vec b) { return _mm512_min_pd(a, b); }
INLINE vec vmax(vec a, vec b) { return _mm512_max_pd(a, b); }
INLINE vec vsqrt(vec a) { return _mm512_sqrt_pd(a); }
INLINE double vsum(vec a) { return _mm512_reduce_add_pd(a); }
INLINE double vlowest(vec a) { return _mm512_reduce_min_pd(a); }
INLINE double vhighest(vec a) { return _mm512_reduce_max_pd(a); }

INLINE vec add_neighbours(vec a, vec b) {
    return _mm512_unpacklo_pd(a, b) + _mm512_unpackhi_pd(a, b);
}

INLINE vec add_pairs(vec a, vec b) {
    return _mm512_shuffle_f64x2(a, b, 0x88) + _mm512_shuffle_f64x2(a, b, 0xdd);
}

INLINE vec vsums(const vec rows[LANES]) {
    return add_pairs(add_pairs(add_neighbours(rows[0], rows[1]), add_neighbours(rows[2], rows[3])),
                     add_pairs(add_neighbours(rows[4], rows[5]), add_neighbours(rows[6], rows[7])));
}

INLINE vec vload_part(const double *from, int64_t count, double fill) {
    return _mm512_mask_loadu_pd(vsplat(fill), (vmask)((1u << count) - 1), from);
}

INLINE void vstore_part(double *to, int64_t count, vec value) {
    _mm512_mask_storeu_pd(to, (vmask)((1u << count) - 1), value);
}
