// What two steps are worth, by FORMULA. A step is WIDTH numbers, of which DIMS are coordinates.

enum Formula {
    SQUARED_DISTANCE, MISMATCH, TABLE, DELTA, GAUSSIAN, LAPLACIAN, POLYNOMIAL, WAVELET,
    PRODUCT_CHEBYSHEV, GENERALIZED_CHEBYSHEV, SECOND_KIND_CHEBYSHEV, MODIFIED_CHEBYSHEV
};

struct Ground {
    const real* scales;
    const real* table;
    int64 table_width;
    real rate, corner;
};

// Narrow steps are HELD in registers. Wide ones are read from the cache each time.
struct Step {
#if HELD
    real numbers[WIDTH];
    INLINE void load(const real* step) {
        _Pragma("unroll") for (int c = 0; c < WIDTH; c++) numbers[c] = __ldg(step + c);
    }
    INLINE real operator[](int c) const { return numbers[c]; }
#else
    const real* numbers;
    INLINE void load(const real* step) { numbers = step; }
    INLINE real operator[](int c) const { return __ldg(numbers + c); }
#endif
};

// The ROWS consecutive steps of a strip.
struct Rows {
    Step steps[HELD ? ROWS : 1];

    INLINE void load(const real* first) {
        EACH_ROW(r) if (HELD || r == 0) steps[r].load(first + r * WIDTH);
    }
#if HELD
    INLINE Step operator[](int r) const { return steps[r]; }
#else
    INLINE Step operator[](int r) const { return {steps[0].numbers + r * WIDTH}; }
#endif
};

constexpr int UNROLLED = HELD ? WIDTH : 2;  // registers cannot be indexed at run time
#define EACH(c, start, stop, step) \
    _Pragma("unroll UNROLLED") for (int c = start; c < stop; c += step)

INLINE real term(const Ground& ground, real x, real y, int c) {
    if (FORMULA == POLYNOMIAL || FORMULA > PRODUCT_CHEBYSHEV) return x * y;
    real gap = SCALED ? (x - y) * __ldg(ground.scales + c) : x - y;
    return FORMULA == LAPLACIAN ? fabs(gap) : gap * gap;
}

INLINE real power(real base) {
    real value = 1;
    _Pragma("unroll") for (int order = ORDER; order; order >>= 1, base *= base)
        if (order & 1) value *= base;
    return value;
}

INLINE real inner(const Step& x, const Step& y, int start, int stop, int step) {
    real sum = 0;
    EACH(c, start, stop, step) sum += x[c] * y[c];
    return sum;
}

INLINE real wavelet_cosines(const Step& x, const Step& y) {
    real value = 1;
    EACH(c, DIMS, 2 * DIMS, 1) value *= x[c] * y[c] + x[DIMS + c] * y[DIMS + c];
    return value;
}

INLINE real product_chebyshev(const Step& x, const Step& y) {
    real value = 1;
    EACH(c, 0, WIDTH - AS_COST, ORDER + 2)
        value *= inner(x, y, c + 1, c + ORDER + 2, 1) * rsqrt(1 - x[c] * y[c]);
    return value;
}

INLINE real vector_chebyshev(const Ground& ground, const Step& x, const Step& y, real c) {
    constexpr int square = DIMS + ORDER + 1;
    real sum = inner(x, y, DIMS, square, 2) + c * inner(x, y, DIMS + 1, square, 2);
    if (FORMULA == GENERALIZED_CHEBYSHEV) return sum * rsqrt(ground.corner - c);
    if (FORMULA == SECOND_KIND_CHEBYSHEV) return sum * sqrt(maximum(ground.corner - c, 0));
    return sum * decay(maximum(x[square] + y[square] - c - c, 0) * ground.rate);
}

// The second half of a formula, from the distance or inner product over the coordinates.
INLINE real finished(const Ground& ground, const Step& x, const Step& y, real sum) {
    switch (FORMULA) {
        case SQUARED_DISTANCE: return sum;
        case MISMATCH: return x[0] != y[0];
        case DELTA: return x[0] == y[0];
        case TABLE: return __ldg(ground.table + int(x[0]) * ground.table_width + int(y[0]));
        case GAUSSIAN:
        case LAPLACIAN: return decay(sum * ground.rate);
        case WAVELET: return decay(sum * ground.rate) * wavelet_cosines(x, y);
        case POLYNOMIAL: return power(sum);
        case PRODUCT_CHEBYSHEV: return product_chebyshev(x, y);
        default: return vector_chebyshev(ground, x, y, sum);
    }
}

INLINE void ground_values(const Ground& ground, const Rows& xs, const Step& y, real* values) {
    EACH_ROW(r) values[r] = term(ground, xs[r][0], y[0], 0);
    EACH(c, 1, DIMS, 1) EACH_ROW(r) values[r] += term(ground, xs[r][c], y[c], c);
    EACH_ROW(r) {
        values[r] = finished(ground, xs[r], y, values[r]);
        if (AS_COST) values[r] = maximum(xs[r][WIDTH - 1] + y[WIDTH - 1] - 2 * values[r], 0);
    }
}
