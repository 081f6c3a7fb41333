# The discrete Fréchet distance: F[i, j] = max(cost[i, j], min(F[i-1, j], F[i, j-1], F[i-1, j-1])).


cdef cppclass Frechet(CostRule):
    Vec cost

    @staticmethod
    Frechet __fastcall no_path() noexcept nogil:
        return filled(<Frechet*> NULL, splat(INFINITY))

    @staticmethod
    Frechet __fastcall origin(const Constants* constants) noexcept nogil:
        return filled(<Frechet*> NULL, splat(0))

    @staticmethod
    Frechet __fastcall step(
        const Constants* constants, const Vec* cost, Frechet up, Frechet left, Frechet diagonal
    ) noexcept nogil:
        return filled(&up, maximum(cost[0], least(up.cost, left.cost, diagonal.cost)))

    @staticmethod
    double __fastcall result(
        const Constants* constants, const Frechet* last, const Frechet* total, index lane, Pair pair
    ) noexcept nogil:
        """The squared distance."""
        return lanes_of(&last.cost)[lane]
