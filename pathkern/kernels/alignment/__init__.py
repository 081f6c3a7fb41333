"""Kernels and distances that align two sequences.

kernels                   the classes of GAK and of the DTW kernel
dtw, soft_dtw, gak, lcss  each recurrence, on packed sequences; `dtw` has the Fréchet distance too
bands                     the limits on an alignment
paths                     best alignments, and whole tables
shortcuts                 single pairs and tiny matrices, straight from NumPy arrays
neighbours                the nearest sequences under DTW
gradients, averaging      derivatives, and the barycentres that rest on alignments
"""

from pathkern._old_names import explain_missing_class as __getattr__  # noqa: F401
