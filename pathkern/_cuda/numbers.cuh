// The precision REAL, and the exponential in it.

#define INLINE __device__ __forceinline__
#define EACH_ROW(r) _Pragma("unroll") for (int r = 0; r < ROWS; r++)

using real = REAL;
using int64 = long long;

constexpr bool IS_DOUBLE = sizeof(real) == 8;
constexpr int MANTISSA = IS_DOUBLE ? 52 : 23, BIAS = IS_DOUBLE ? 1023 : 127;
constexpr double LN2 = 0.693147180559945309417;
constexpr double TINY_OVER_EPSILON = IS_DOUBLE ? 0x1p-970 : 0x1p-103;
// Adding this rounds to a whole number, which then stands in the low bits.
constexpr real ROUNDER = 1.5 * (1LL << MANTISSA);

INLINE real infinity() { return __int_as_float(0x7f800000); }
INLINE double not_a_number() { return __int_as_float(0x7fc00000); }

// These return their second argument if the first is nan.
INLINE real minimum(real x, real y) { return x < y ? x : y; }
INLINE real maximum(real x, real y) { return x > y ? x : y; }

// Of numbers that are not negative. Their bits order as integers, which take one instruction.
INLINE float least(float x, float y, float z) {
    return __int_as_float(min(min(__float_as_int(x), __float_as_int(y)), __float_as_int(z)));
}
INLINE double least(double x, double y, double z) { return minimum(minimum(x, y), z); }

INLINE float low_bits_as_exponent(float x) { return __int_as_float(__float_as_uint(x) << 23); }
INLINE double low_bits_as_exponent(double x) {
    return __hiloint2double(unsigned(__double2loint(x)) << 20, 0);
}

// 2 ** -k for whole k in [0, BIAS); zero at BIAS.
INLINE real half_power(real k) { return low_bits_as_exponent(ROUNDER + BIAS - k); }

// For x > 0, x = mantissa_of(x) * 2 ** exponent_of(x), with the mantissa in [1, 2).
INLINE float mantissa_of(float x) {
    return __int_as_float((__float_as_int(x) & 0x7fffff) | 0x3f800000);
}
INLINE double mantissa_of(double x) {
    return __hiloint2double((__double2hiint(x) & 0xfffff) | 0x3ff00000, __double2loint(x));
}
INLINE float exponent_of(float x) { return (__float_as_int(x) >> 23) - BIAS; }
INLINE double exponent_of(double x) { return (__double2hiint(x) >> 20) - BIAS; }

INLINE float rough_inverse(float x) { return __fdividef(1, x); }
INLINE double rough_inverse(double x) {
    asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}

struct Fraction {
    real top, bottom;

    // The bottom is never extreme, so this needs none of a true division's branches.
    INLINE real value() const {
        real inverse = rough_inverse(bottom), error = 1 - bottom * inverse, rough = top * inverse;
        return rough + rough * (IS_DOUBLE ? error + error * error : error);
    }
};

// 2 ** -u for |u| <= 1/2, as the [5/5] Pade approximant.
INLINE Fraction small_decay(real u) {
    constexpr double k = 1 / LN2, k2 = k * k;
    real square = u * u;
    real even = (square * real(30 * k) + real(3360 * k * k2)) * square + real(30240 * k * k2 * k2);
    real odd = (square + real(420 * k2)) * square + real(15120 * k2 * k2);
    return {even - odd * u, even + odd * u};
}

// 2 ** -u for u >= 0; zero where that is denormal.
INLINE Fraction decay_fraction(real u) {
    u = minimum(u, BIAS);
    real rounded = ROUNDER + BIAS - u;
    Fraction g = small_decay(u + (rounded - (ROUNDER + BIAS)));
    return {g.top * low_bits_as_exponent(rounded), g.bottom};
}

INLINE real decay(real u) { return decay_fraction(u).value(); }
