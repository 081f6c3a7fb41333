"""scikit-learn estimators on the kernels."""

from pathkern.estimators.features import KernelFeatures
from pathkern.estimators.kmeans import KernelKMeans
from pathkern.estimators.neighbors import NeighborsClassifier, NeighborsRegressor, NeighborsSearch
from pathkern.estimators.outliers import KernelOutlierDetector
from pathkern.estimators.ridge import KernelClassifier, KernelRegressor
from pathkern.estimators.series_kmeans import TimeSeriesKMeans
from pathkern.estimators.svm import KernelSVC, KernelSVR

__all__ = [
    "KernelClassifier",
    "KernelFeatures",
    "KernelKMeans",
    "KernelOutlierDetector",
    "KernelRegressor",
    "KernelSVC",
    "KernelSVR",
    "NeighborsClassifier",
    "NeighborsRegressor",
    "NeighborsSearch",
    "TimeSeriesKMeans",
]
