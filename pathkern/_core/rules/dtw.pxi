# Dynamic time warping: D[i, j] = cost[i, j] + min(D[i-1, j], D[i, j-1], D[i-1, j-1]).


cdef inline Vec least(Vec up, Vec left, Vec diagonal) noexcept nogil:
    """`up` comes last, because it is the last to be ready."""
    return minimum(minimum(left, diagonal), up)


cdef cppclass Dtw(CostRule):
    Vec cost

    @staticmethod
    Dtw __fastcall no_path() noexcept nogil:
        return filled(<Dtw*> NULL, splat(INFINITY))

    @staticmethod
    Dtw __fastcall origin(const Constants* constants) noexcept nogil:
        return filled(<Dtw*> NULL, splat(0))

    @staticmethod
    Dtw __fastcall step(
        const Constants* constants, const Vec* cost, Dtw up, Dtw left, Dtw diagonal
    ) noexcept nogil:
        return filled(&up, cost[0] + least(up.cost, left.cost, diagonal.cost))

    @staticmethod
    double __fastcall result(
        const Constants* constants, const Dtw* last, const Dtw* total, index lane, Pair pair
    ) noexcept nogil:
        """The squared distance."""
        return lanes_of(&last.cost)[lane]

    @staticmethod
    bint __fastcall prunes() noexcept nogil:
        return True


cdef cppclass SubsequenceDtw(CostRule):
    # The same from any column: the last row holds the cost of the best match that ends at each.
    Vec cost

    @staticmethod
    SubsequenceDtw __fastcall no_path() noexcept nogil:
        return filled(<SubsequenceDtw*> NULL, splat(INFINITY))

    @staticmethod
    SubsequenceDtw __fastcall origin(const Constants* constants) noexcept nogil:
        return filled(<SubsequenceDtw*> NULL, splat(0))

    @staticmethod
    bint __fastcall free_start() noexcept nogil:
        return True

    @staticmethod
    SubsequenceDtw __fastcall step(
        const Constants* constants, const Vec* cost,
        SubsequenceDtw up, SubsequenceDtw left, SubsequenceDtw diagonal,
    ) noexcept nogil:
        return filled(&up, cost[0] + least(up.cost, left.cost, diagonal.cost))

    @staticmethod
    double __fastcall result(
        const Constants* constants, const SubsequenceDtw* last, const SubsequenceDtw* total,
        index lane, Pair pair,
    ) noexcept nogil:
        """The squared distance of the best match that ends at the last column."""
        return lanes_of(&last.cost)[lane]
