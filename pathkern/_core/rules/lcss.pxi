# The longest common subsequence: L[i, j] = max(L[i-1, j], L[i, j-1], L[i-1, j-1] + match[i, j]).
# Two steps match if their cell is in the band and their cost is at most the threshold.


cdef cppclass Lcss(CostRule):
    Vec matches

    @staticmethod
    int __fastcall read(Sweep* sweep, spec) except -1:
        sweep.constants.threshold = spec.threshold
        # The way from one match to the next can leave Itakura's parallelogram.
        sweep.band.whole_rows = sweep.band.kind == ITAKURA
        return 0

    @staticmethod
    Lcss __fastcall no_path() noexcept nogil:
        return filled(<Lcss*> NULL, splat(0))

    @staticmethod
    Lcss __fastcall origin(const Constants* constants) noexcept nogil:
        return filled(<Lcss*> NULL, splat(0))

    @staticmethod
    bint __fastcall always_masked() noexcept nogil:
        return True

    @staticmethod
    Lcss __fastcall step(
        const Constants* constants, const Vec* cost, Lcss up, Lcss left, Lcss diagonal
    ) noexcept nogil:
        cdef Vec match = where_at_most(cost[0], splat(constants.threshold), splat(1), splat(0))
        return filled(&up, maximum(maximum(left.matches, diagonal.matches + match), up.matches))

    @staticmethod
    double __fastcall result(
        const Constants* constants, const Lcss* last, const Lcss* total, index lane, Pair pair
    ) noexcept nogil:
        """The share of the shorter sequence that is matched."""
        return <double> lanes_of(&last.matches)[lane] / min(pair.m, pair.n)
