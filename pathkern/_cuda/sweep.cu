// A team of neighbouring lanes sweeps one pair, and a warp holds a bundle of such teams.
//
// Each lane keeps ROWS rows in registers and runs one column behind the lane before it, which
// hands it the cell above by a shuffle. One pass covers the team's rows, and leaves its last row
// in memory for the next. When pairs are too few to fill the GPU, the passes run as a relay: each
// has a warp of its own, which follows a few columns behind the warp of the pass before.

constexpr int WARP = 32, PARTS = sizeof(Cell) / sizeof(real);
constexpr unsigned ALL_LANES = ~0u;
constexpr int RELAY_COLUMNS = 32, FINISHED = 0x7fffffff;
constexpr int UNROLLED_TURNS = TURNS;

// Pair k is sequence rows[k / per_row] of x with sequence columns[k % column_count] of y.
struct Pairs {
    const real *x, *y;
    const int64 *x_starts, *y_starts, *rows, *columns;
    int64 per_row, column_count;
    int64 above;  // a pair is left out if its column number less its row number is below this
    double* out;  // zeros at first
};

struct Launch {
    int64 first_pair, stop_pair, team_size, bundles, first_pass, stop_pass, relay;
    int64 longest;  // columns of a kept row
    real* kept_rows;
    int* counters;  // zeros at first: tickets taken, then the columns that each relay warp has done
};

// Both collections end in padding, so a step a little past a sequence's end can be read.
struct Pair {
    const real *x, *y;
    int m, n;
};

INLINE Pair pair_at(const Pairs& pairs, int64 k, bool wanted) {
    int64 row = k / pairs.per_row, column = k % pairs.column_count;
    if (!wanted || column - row < pairs.above) return {pairs.x, pairs.y, 0, 0};
    const int64 *x = pairs.x_starts + pairs.rows[row], *y = pairs.y_starts + pairs.columns[column];
    return {pairs.x + x[0] * WIDTH, pairs.y + y[0] * WIDTH, int(x[1] - x[0]), int(y[1] - y[0])};
}

INLINE real& part(Cell& cell, int p) { return reinterpret_cast<real*>(&cell)[p]; }
#define EACH_PART(p) _Pragma("unroll") for (int p = 0; p < PARTS; p++)

INLINE Cell from_lane_before(Cell cell) {
    EACH_PART(p) part(cell, p) = __shfl_up_sync(ALL_LANES, part(cell, p), 1);
    return cell;
}

INLINE int warp_least(int x) {
    for (int gap = 1; gap < WARP; gap *= 2) x = min(x, __shfl_xor_sync(ALL_LANES, x, gap));
    return x;
}

INLINE Span warp_hull(Span span) {
    int stop = -warp_least(span.empty() ? 0 : -span.stop);
    return {warp_least(span.empty() ? stop : span.start), stop};
}

// A team's row between passes. A bundle's rows are interleaved, so that accesses coalesce,
// and they bypass the first cache, which other warps of a relay do not share.
struct KeptRow {
    real* cells;
    int stride;

    INLINE Cell read(int j) const {
        Cell cell;
        EACH_PART(p) part(cell, p) = __ldcg(cells + (j * stride + p));
        return cell;
    }
    INLINE void write(int j, Cell cell) const {
        EACH_PART(p) __stcg(cells + (j * stride + p), part(cell, p));
    }
};

// Warps take their work in the order that they start, so the one waited for is always running.
struct Relay {
    volatile int *ahead, *own;

    INLINE void wait_for(int columns) const {
        if (!ahead) return;
        while (*ahead < columns) {}
        __threadfence();
    }
    INLINE void announce(int columns) const {
        if (own) __threadfence();
        __syncwarp();
        if (own && threadIdx.x % WARP == 0) *own = columns;
    }
};

// The ROWS rows of one lane in one pass.
struct Strip {
    int top;
    Rows xs;
    Span limits[ROWS];
    Cell front[ROWS], corner;

    // Returns the columns that any row of the warp counts.
    INLINE Span move_to(int row, Pair pair, const Band& band) {
        top = row;
        xs.load(pair.x + int64(top < pair.m ? top : 0) * WIDTH);
        Span counted = {0, 0};
        EACH_ROW(r) {
            limits[r] = band_row(band, pair.m, pair.n, top + r);
            if (MASKED || r == 0) counted = counted.hull(limits[r]);
        }
        return warp_hull(counted);
    }

    INLINE void advance(Recurrence& rule, const Ground& ground, const Step& y, int j, Cell up) {
        real values[ROWS];
        ground_values(ground, xs, y, values);
        Cell diagonal = corner;
        corner = up;
        EACH_ROW(r) {
            Cell left = front[r];
            Place at = {top + r, j, !MASKED || limits[r].holds(j)};
            front[r] = up = rule.next(values[r], at, up, left, diagonal);
            diagonal = left;
        }
    }

    INLINE bool ends(Pair pair) const { return top < pair.m && pair.m <= top + ROWS; }

    INLINE Cell in_row(int i) const {
        Cell cell = front[0];
        EACH_ROW(r) if (top + r == i) cell = front[r];
        return cell;
    }
};

struct Team {
    int size, rank;  // how many lanes, and which of them this is
    KeptRow kept;
    Relay relay;
};

// Takes the strip across `span`, and returns the pair's last cell if the strip holds it.
// The kept row holds the cells above the team in the columns `known`.
//
// No lane ever idles, which would take a branch. Before its first column it passes on "no path",
// and what it computes beyond the pair never flows back in.
INLINE Cell run_pass(
    Recurrence& rule, const Ground& ground, Pair pair, const Team& team, Strip& strip,
    Span span, Span known
) {
    bool keeps = team.rank == team.size - 1 && strip.top + ROWS < pair.m;
    Span kept = span.overlap({0, keeps ? pair.n : 0});
    known = known.overlap({0, team.rank == 0 ? pair.n : 0});
    int turn_after_last = strip.ends(pair) ? pair.n + team.rank : 0;
    auto cell_above = [&](int j) { return known.holds(j) ? team.kept.read(j) : rule.no_path(); };
    auto step_at = [&](int j) { return pair.y + int64(min(unsigned(j), unsigned(pair.n))) * WIDTH; };

    team.relay.wait_for(span.start + 1);
    EACH_ROW(r) strip.front[r] = rule.no_path();
    strip.corner = strip.top == 0 && span.start == 0 ? rule.origin() : cell_above(span.start - 1);
    // Each turn loads for the next, so that no turn waits for memory.
    Cell next_above = cell_above(span.start), last = rule.no_path();
    Step next_y;
    next_y.load(step_at(span.start - team.rank));

    for (int turn = span.start, end = span.stop + team.size - 1; turn < end;) {
        int stop = team.relay.own ? min(turn + RELAY_COLUMNS, end) : end;
        stop = warp_least(turn < turn_after_last ? min(turn_after_last, stop) : stop);
        team.relay.wait_for(stop + 1);
        _Pragma("unroll UNROLLED_TURNS") for (; turn < stop; turn++) {
            int j = turn - team.rank;
            Cell up = from_lane_before(strip.front[ROWS - 1]);
            if (team.rank == 0) up = next_above;
            Step y = next_y;
            next_above = cell_above(j + 1);
            next_y.load(step_at(j + 1));
            strip.advance(rule, ground, y, j, up);
            if (kept.holds(j)) team.kept.write(j, strip.front[ROWS - 1]);
        }
        if (turn == turn_after_last) last = strip.in_row(pair.m - 1);
        team.relay.announce(turn - team.size + 1);
    }
    team.relay.wait_for(FINISHED);
    return last;
}

template <class AnyRule>
INLINE void record(AnyRule& rule, const Team&, bool ends, Cell last, bool, volatile double* out) {
    if (ends) *out = rule.result(last);
}

#if BOTH_WAYS
// Every lane of every pass holds a share. They are added in a fixed order, so that runs repeat.
INLINE void record(
    Path& rule, const Team& team, bool ends, Cell last, bool counts, volatile double* out
) {
    double share = rule.forward_kernel + (ends ? rule.result(last) : 0), sum = share;
    for (int k = 1; k < team.size; k++) sum += __shfl_down_sync(ALL_LANES, share, k);
    if (counts && team.rank == 0) *out = *out + sum / 2;
    rule.forward_kernel = 0;
}
#endif

extern "C" __global__ void __launch_bounds__(BLOCK, BLOCKS) sweep(
    Pairs pairs, Ground ground, Rule constants, Band band, Launch launch
) {
    int lane = threadIdx.x % WARP, size = launch.team_size, teams = WARP / size;
    int ticket = __shfl_sync(ALL_LANES, lane == 0 ? atomicAdd(launch.counters, 1) : 0, 0);
    int bundle = ticket % int(launch.bundles), leg = ticket / int(launch.bundles);
    int first_pass = launch.first_pass + leg;
    int stop_pass = launch.relay ? first_pass + 1 : launch.stop_pass;
    if (launch.relay ? first_pass >= launch.stop_pass : leg > 0) return;

    int64 k = launch.first_pair + int64(bundle) * teams + lane / size;
    Pair pair = pair_at(pairs, k, lane / size < teams && k < launch.stop_pair);
    Team team = {size, lane % size};
    int64 first_cell = bundle * launch.longest * teams + lane / size;
    team.kept = {launch.kept_rows + first_cell * PARTS, teams * PARTS};
    if (launch.relay) team.relay.own = launch.counters + 1 + ticket;
    if (leg > 0) team.relay.ahead = team.relay.own - launch.bundles;

    Recurrence rule(constants, pair.m, pair.n);
    Strip strip;
    Span known = {0, 0};
    int height = size * ROWS, offset = team.rank * ROWS;
    if (first_pass > 0) known = strip.move_to((first_pass - 1) * height + offset, pair, band);
    for (int pass = first_pass; pass < stop_pass; pass++) {
        if (!__any_sync(ALL_LANES, pass * height < pair.m)) return;
        Span span = strip.move_to(pass * height + offset, pair, band);
        Cell last = run_pass(rule, ground, pair, team, strip, span, known);
        record(rule, team, strip.ends(pair), last, pass * height < pair.m, pairs.out + k);
        team.relay.announce(FINISHED);
        known = span;
    }
}
