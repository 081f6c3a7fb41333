# The list of cell rules. A new one goes into each of the three parts below, and into the table of
# traits in `pathkern._sweep.specs`.

include "rules/rule.pxi"
include "rules/dtw.pxi"
include "rules/frechet.pxi"
include "rules/lcss.pxi"
include "rules/local_kernel.pxi"
include "rules/gak.pxi"
include "rules/path.pxi"
include "rules/local_alignment.pxi"

# The sweep is compiled once for each. A function names its rule by a pointer that is never read.
ctypedef fused Cell:
    Dtw
    SubsequenceDtw
    Frechet
    Lcss
    Gak
    WideGak
    Path
    LocalAlignment
    WideLocalAlignment


cdef int run_named_rule(Sweep* sweep, spec, Work work) except -1:
    cdef str name = spec.name
    if name == "dtw":
        return run_rule(sweep, <Dtw*> NULL, spec, work)
    if name == "subsequence_dtw":
        return run_rule(sweep, <SubsequenceDtw*> NULL, spec, work)
    if name == "frechet":
        return run_rule(sweep, <Frechet*> NULL, spec, work)
    if name == "lcss":
        return run_rule(sweep, <Lcss*> NULL, spec, work)
    if name == "gak":
        return run_rule(sweep, <Gak*> NULL, spec, work)
    if name == "wide_gak":
        return run_rule(sweep, <WideGak*> NULL, spec, work)
    if name == "path":
        return run_rule(sweep, <Path*> NULL, spec, work)
    if name == "local_alignment":
        return run_rule(sweep, <LocalAlignment*> NULL, spec, work)
    if name == "wide_local_alignment":
        return run_rule(sweep, <WideLocalAlignment*> NULL, spec, work)
    raise ValueError(f"The compiled core has no cell rule named {name!r}")


cdef inline Cell filled(Cell* rule, Vec value) noexcept nogil:
    """A cell with this value in every state."""
    cdef Cell cell
    cdef size_t state
    for state in range(sizeof(Cell) // sizeof(Vec)):
        (<Vec*> &cell)[state] = value
    return cell
