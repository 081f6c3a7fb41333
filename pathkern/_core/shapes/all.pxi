# The features of the kernels on local shapes.

include "banks.pxi"
include "windows.pxi"
include "shapelets.pxi"
include "competing.pxi"
include "quantiles.pxi"
