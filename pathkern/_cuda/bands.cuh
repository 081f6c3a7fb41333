// Which cells of a row count, by BAND.

enum BandKind {
    EVERYWHERE, SAKOE_CHIBA, DIAGONALS, ITAKURA, SIGNIFICANT_FROM_END, SIGNIFICANT_FROM_BOTH_ENDS
};

struct Band {
    const int64* significant;
    int64 radius;
    double slope;
};

struct Span {
    int start, stop;

    INLINE bool empty() const { return start >= stop; }
    INLINE bool holds(int j) const { return start <= j && j < stop; }
    INLINE Span overlap(Span other) const {
        return {max(start, other.start), min(stop, other.stop)};
    }
    INLINE Span hull(Span other) const {
        if (empty() || other.empty()) return empty() ? other : *this;
        return {min(start, other.start), max(stop, other.stop)};
    }
    INLINE Span mirrored(int n) const { return {n - stop, n - start}; }
};

INLINE Span clipped(int64 start, int64 stop, int64 n) {
    return {int(min(max(start, 0LL), n)), int(min(max(stop, 0LL), n))};
}

__device__ __noinline__ Span cone(double slope, int64 m, int64 n, int64 i) {
    double height = n * i;
    int64 start = height / (slope * m), last = fmin(slope * height / m + 1, double(n));
    while (height > slope * (m * start)) start++;
    while (m * last > slope * height) last--;
    return clipped(start, last + 1, n);
}

INLINE Span significant_row(const Band& band, int n, int i) {
    return clipped(band.significant[2 * i], band.significant[2 * i + 1], n);
}

INLINE Span band_row(const Band& band, int m, int n, int i) {
    if (i >= m) return {0, 0};
    int64 start = i - band.radius, stop = i + band.radius + 1;
    switch (BAND) {
        case EVERYWHERE: return {0, n};
        case SAKOE_CHIBA: return clipped(start - max(0, m - n), stop + max(0, n - m), n);
        case DIAGONALS: return clipped(start, stop, n);
        case ITAKURA:
            return cone(band.slope, m, n, i).overlap(cone(band.slope, m, n, m - 1 - i).mirrored(n));
        case SIGNIFICANT_FROM_END: return significant_row(band, n, m - 1 - i).mirrored(n);
        default:
            return significant_row(band, n, m - 1 - i).mirrored(n).hull(significant_row(band, n, i));
    }
}
