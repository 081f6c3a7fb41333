// The cell rules. RULE names the one in use.

struct Rule {
    real rate, taper, c_hv, c_d, damping;
};

struct Place {
    int i, j;
    bool in_band;
};

INLINE real window(const Rule& rule, Place at) {
    return TAPERED ? maximum(1 - abs(at.i - at.j) * rule.taper, 0) : 1;
}

struct Dtw {
    struct Cell { real cost; };

    INLINE Dtw(const Rule&, int m, int n) {}
    INLINE Cell no_path() const { return {infinity()}; }
    INLINE Cell origin() const { return {0}; }

    INLINE Cell next(real cost, Place at, Cell up, Cell left, Cell diagonal) {
        cost += least(left.cost, diagonal.cost, up.cost);
        return {at.in_band ? cost : infinity()};
    }

    INLINE double result(Cell last) const { return last.cost; }
};

struct Gak {
    struct Cell { real total; };

    Rule rule;
    int m, n;
    real down, across;

    static INLINE double balanced_step(double along, double other) {
        return along / (sqrt(along * along + other * other) + other);
    }

    INLINE Gak(const Rule& rule, int m, int n)
        : rule(rule), m(m), n(n), down(balanced_step(m, n)), across(balanced_step(n, m)) {}
    INLINE Cell no_path() const { return {0}; }
    INLINE Cell origin() const { return {1}; }

    INLINE Cell next(real cost, Place at, Cell up, Cell left, Cell diagonal) {
        Fraction kappa = decay_fraction(cost * rule.rate);
        kappa.top *= window(rule, at);
        if (CUTURI) kappa.bottom = 2 * kappa.bottom - kappa.top;
        real total = down * up.total + across * (down * diagonal.total + left.total);
        return {at.in_band ? kappa.value() * total : 0};
    }

    // The logarithm, or nan if cells lost to underflow might matter.
    INLINE double result(Cell last) const {
        if (last.total < TINY_OVER_EPSILON * 16 * m * n) return not_a_number();
        return log(double(last.total)) - m * log(double(down)) - n * log(double(across));
    }
};

struct WideGak {
    struct Cell { real mantissa, depth; };  // mantissa * 2 ** -depth

    Rule rule;

    INLINE WideGak(const Rule& rule, int m, int n) : rule(rule) {}
    INLINE Cell no_path() const { return {1, infinity()}; }
    INLINE Cell origin() const { return {1, 0}; }

    static INLINE real at_depth(Cell cell, real depth) {
        return cell.mantissa * half_power(minimum(cell.depth - depth, BIAS));
    }

    INLINE Cell next(real cost, Place at, Cell up, Cell left, Cell diagonal) {
        real u = cost * rule.rate, whole = (u + ROUNDER) - ROUNDER;
        Fraction kappa = small_decay(maximum(minimum(u - whole, 0.5), -0.5));
        kappa.top *= window(rule, at);
        if (CUTURI) kappa.bottom = 2 * kappa.bottom - kappa.top * half_power(minimum(whole, BIAS));
        real depth = minimum(minimum(left.depth, diagonal.depth), up.depth);
        real total = at_depth(diagonal, depth) + at_depth(left, depth) + at_depth(up, depth);
        total *= kappa.value();
        return {mantissa_of(total), at.in_band ? depth + whole - exponent_of(total) : infinity()};
    }

    INLINE double result(Cell last) const { return log(double(last.mantissa)) - LN2 * last.depth; }
};

struct Path {
    struct Cell { real reversed_kernel, weight; };

    Rule rule;
    real forward_kernel = 0;  // of this lane's rows, if the sweep goes BOTH_WAYS

    INLINE Path(const Rule& rule, int m, int n) : rule(rule) {}
    INLINE Cell no_path() const { return {0, 0}; }
    INLINE Cell origin() const { return {0, BOTH_WAYS ? 1 / rule.c_d : 0}; }

    INLINE real inherited(real up, real left, real diagonal) const {
        return rule.c_d * diagonal + rule.c_hv * (left + up);
    }

    INLINE Cell next(real ground, Place at, Cell up, Cell left, Cell diagonal) {
        if (DAMPED) ground *= decay((at.i + at.j) * rule.damping);
        if (!at.in_band) ground = 0;
        real weight = BOTH_WAYS ? inherited(up.weight, left.weight, diagonal.weight) : 0;
        if (BOTH_WAYS) forward_kernel += ground * weight;
        real rest = inherited(up.reversed_kernel, left.reversed_kernel, diagonal.reversed_kernel);
        return {ground + rest, weight};
    }

    INLINE double result(Cell last) const { return last.reversed_kernel; }
};

using Recurrence = RULE;
using Cell = Recurrence::Cell;
