// One vector type and its operations, on the vector extensions of GCC and Clang.
// The build defines PATHKERN_REAL (float or double) and PATHKERN_BYTES (the register width).
#pragma once
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#define VEC_INLINE static inline __attribute__((always_inline))

// Cython drops `inline` from the methods of a C++ class, but passes a calling convention through.
// This one means nothing outside 32-bit Windows, so the cell rules use it to ask for inlining.
#undef __fastcall
#define __fastcall inline __attribute__((always_inline))

using real = PATHKERN_REAL;
using Word = std::conditional_t<sizeof(real) == 8, int64_t, int32_t>;
typedef real Native __attribute__((vector_size(PATHKERN_BYTES)));
typedef Word Bits __attribute__((vector_size(PATHKERN_BYTES)));

// Two registers, so that every recurrence has two independent chains to overlap.
struct Vec {
    Native a, b;
};

constexpr int HALF = sizeof(Native) / sizeof(real), LANES = 2 * HALF;
constexpr int MANTISSA = std::numeric_limits<real>::digits - 1;
constexpr int BIAS = std::numeric_limits<real>::max_exponent - 1;
constexpr real TINY = std::numeric_limits<real>::min();
constexpr real EPSILON = std::numeric_limits<real>::epsilon();
// On Intel's processors a division of 64 bytes takes as long as 32 multiplications.
constexpr bool SHARES_DIVISIONS = PATHKERN_BYTES == 64;
// Adding this rounds to a whole number, which then stands in the low bits.
constexpr real ROUNDER = 1.5 * (Word(1) << MANTISSA);

VEC_INLINE Vec splat(real x) { return {x - Native{}, x - Native{}}; }
VEC_INLINE Vec load(const real* p) { Vec v; std::memcpy(&v.a, p, sizeof v.a); std::memcpy(&v.b, p + HALF, sizeof v.b); return v; }
VEC_INLINE void store(real* p, Vec v) { std::memcpy(p, &v.a, sizeof v.a); std::memcpy(p + HALF, &v.b, sizeof v.b); }

#define VEC_OPERATOR(op) \
    VEC_INLINE Vec operator op(Vec x, Vec y) { return {x.a op y.a, x.b op y.b}; } \
    VEC_INLINE Vec operator op(Vec x, real y) { return {x.a op y, x.b op y}; }
VEC_OPERATOR(+) VEC_OPERATOR(-) VEC_OPERATOR(*) VEC_OPERATOR(/)

// minimum and maximum return their second argument if the first is nan.
#if defined(__x86_64__)
#if PATHKERN_BYTES == 64
#define X86(name) _mm512_##name
#elif PATHKERN_BYTES == 32
#define X86(name) _mm256_##name
#else
#define X86(name) _mm_##name
#endif
template <class V> constexpr bool is_double = sizeof(V{}[0]) == 8;
#define VEC_NATIVE(name, x86) \
    template <class V, class... W> VEC_INLINE V name(V x, W... y) { \
        if constexpr (is_double<V>) return X86(x86##_pd)(x, y...); else return X86(x86##_ps)(x, y...); }
VEC_NATIVE(native_min, min) VEC_NATIVE(native_max, max) VEC_NATIVE(native_sqrt, sqrt)
#else
VEC_INLINE Native native_min(Native x, Native y) { return x < y ? x : y; }
VEC_INLINE Native native_max(Native x, Native y) { return x > y ? x : y; }
VEC_INLINE Native native_sqrt(Native x) { for (int i = 0; i < HALF; i++) x[i] = std::sqrt(x[i]); return x; }
#endif
VEC_INLINE Vec minimum(Vec x, Vec y) { return {native_min(x.a, y.a), native_min(x.b, y.b)}; }
VEC_INLINE Vec maximum(Vec x, Vec y) { return {native_max(x.a, y.a), native_max(x.b, y.b)}; }
VEC_INLINE Vec root(Vec x) { return {native_sqrt(x.a), native_sqrt(x.b)}; }
#if defined(__AVX512F__)
// Newton's method from the processor's 14-bit estimate is quicker than a root and a division.
VEC_NATIVE(native_estimate, rsqrt14)
VEC_INLINE Vec inverse_root(Vec x) {
    Vec y = {native_estimate(x.a), native_estimate(x.b)};
    for (int bits = 14; bits < MANTISSA; bits *= 2) y = y + y * (splat(0.5) - x * 0.5 * y * y);
    return y;
}
#else
VEC_INLINE Vec inverse_root(Vec x) { return splat(1) / root(x); }
#endif
VEC_INLINE Vec absolute(Vec x) { return maximum(x, splat(0) - x); }
// The nearest whole number: `nearest` for |x| < ROUNDER / 3, and `rounded` for any x.
VEC_INLINE Vec nearest(Vec x) { return (x + ROUNDER) - ROUNDER; }
VEC_INLINE Vec rounded(Vec x) {
#if defined(__AVX512F__)
    auto round = [](auto v) { if constexpr (is_double<decltype(v)>) return _mm512_roundscale_pd(v, 8); else return _mm512_roundscale_ps(v, 8); };
#elif defined(__AVX__)
    auto round = [](auto v) { if constexpr (is_double<decltype(v)>) return _mm256_round_pd(v, 8); else return _mm256_round_ps(v, 8); };
#else
    constexpr real whole = Word(1) << MANTISSA;  // every float from here up is a whole number
    auto round = [](Native v) {
        Native offset = Native((Bits(v) & Bits(splat(-0.0).a)) | Bits(splat(whole).a));  // v's sign
        return native_max(v, -v) < whole ? (v + offset) - offset : v;
    };
#endif
    return {round(x.a), round(x.b)};
}

// Computes a product once. The compiler would otherwise fuse it into each sum that uses it, which
// moves work from the idle adders to the busy multipliers.
VEC_INLINE Vec once(Vec x) {
#if defined(__FMA__)
    asm("" : "+v"(x.a));
    asm("" : "+v"(x.b));
#endif
    return x;
}

// 2 ** -k for whole k in [0, BIAS); zero at BIAS.
VEC_INLINE Vec half_power(Vec k) {
    Vec low = splat(ROUNDER + BIAS) - k;
    typedef std::make_unsigned_t<Word> Unsigned __attribute__((vector_size(PATHKERN_BYTES)));
    return {Native(Unsigned(low.a) << MANTISSA), Native(Unsigned(low.b) << MANTISSA)};
}

// For u >= 0, x * 2 ** -u = halved(x, halvings) * 2 ** -rest, with |rest| <= 1/2.
#if defined(__AVX512DQ__)
template <class V> VEC_INLINE V native_rest(V x) {
    if constexpr (is_double<V>) return _mm512_reduce_pd(x, 8); else return _mm512_reduce_ps(x, 8);
}
VEC_NATIVE(native_scale, scalef)
VEC_INLINE Vec split_halvings(Vec u, Vec* rest) { *rest = {native_rest(u.a), native_rest(u.b)}; return *rest - u; }
VEC_INLINE Vec halved(Vec x, Vec halvings) { return {native_scale(x.a, halvings.a), native_scale(x.b, halvings.b)}; }
#else
VEC_INLINE Vec split_halvings(Vec u, Vec* rest) {
    u = minimum(u, splat(BIAS));
    *rest = u - nearest(u);
    return half_power(nearest(u));
}
VEC_INLINE Vec halved(Vec x, Vec halvings) { return once(x * halvings); }
#endif

// For x > 0, x = mantissa_of(x) * 2 ** exponent_of(x), with the mantissa in [1, 2).
VEC_INLINE Vec mantissa_of(Vec x) {
    const Bits one = Bits(splat(1).a), fraction = Bits{} + ((Word(1) << MANTISSA) - 1);
    return {Native((Bits(x.a) & fraction) | one), Native((Bits(x.b) & fraction) | one)};
}
VEC_INLINE Vec exponent_of(Vec x) {
    typedef std::make_unsigned_t<Word> Unsigned __attribute__((vector_size(PATHKERN_BYTES)));
    const Unsigned high = Unsigned(splat(ROUNDER).a);
    return Vec{Native(Unsigned(x.a) >> MANTISSA | high), Native(Unsigned(x.b) >> MANTISSA | high)} - (ROUNDER + BIAS);
}

VEC_INLINE Vec where_at_most(Vec x, Vec y, Vec yes, Vec no) { return {x.a <= y.a ? yes.a : no.a, x.b <= y.b ? yes.b : no.b}; }
VEC_INLINE bool any_at_most(Vec x, Vec y) {
#if defined(__x86_64__) && PATHKERN_BYTES == 64
    return _mm512_movepi32_mask(__m512i((x.a <= y.a) | (x.b <= y.b)));
#elif defined(__x86_64__)
    return X86(movemask_epi8)(decltype(X86(set1_epi8)(0))((x.a <= y.a) | (x.b <= y.b)));
#else
    Bits found = (x.a <= y.a) | (x.b <= y.b);
    Word any = 0;
    for (int i = 0; i < HALF; i++) any |= found[i];
    return any;
#endif
}

VEC_INLINE real first_lane(Vec x) { return x.a[0]; }
VEC_INLINE real sum_of_lanes(Vec x) {
    Native both = x.a + x.b;
    real sum = 0;
    for (int i = 0; i < HALF; i++) sum += both[i];
    return sum;
}

// Every lane moves up by one, and `first` enters lane 0.
template <int... I> VEC_INLINE Native native_shift(Native x, Native y, std::integer_sequence<int, I...>) {
#if defined(__clang__)
    return __builtin_shufflevector(x, y, (I + HALF - 1)...);
#else
    return __builtin_shuffle(x, y, Bits{(I + HALF - 1)...});
#endif
}
VEC_INLINE Vec shift_in(real first, Vec x) {
    constexpr auto lanes = std::make_integer_sequence<int, HALF>{};
    return {native_shift(splat(first).a, x.a, lanes), native_shift(x.a, x.b, lanes)};
}

// Denormals are slow. flush_denormals returns the mode that set_float_mode restores.
#if defined(__x86_64__)
VEC_INLINE void set_float_mode(uint64_t mode) { _mm_setcsr(mode); }
VEC_INLINE uint64_t flush_denormals() { uint64_t mode = _mm_getcsr(); set_float_mode(mode | 0x8040); return mode; }
#else
VEC_INLINE void set_float_mode(uint64_t) {}
VEC_INLINE uint64_t flush_denormals() { return 0; }
#endif

// The widest registers, in bytes, that this processor and its operating system offer.
static inline int widest_register() {
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 16;
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") ? 64 : 32;
#else
    return 16;
#endif
}

// Whether a vector division takes as long as about 10 multiplications, and not 16 or more as on Intel's.
static inline bool has_quick_divider() {
#if defined(__x86_64__)
    return !SHARES_DIVISIONS && !__builtin_cpu_is("intel");
#else
    return true;
#endif
}
