"""Fitted cluster centres: in a kernel's whole feature space, or in a few coordinates of it."""

from scipy.spatial.distance import cdist

from pathkern._data.immutable import immutable
from pathkern._data.sequences import Sequences
from pathkern._data.types import Array
from pathkern._features.maps import FeatureMap, features_of, unit_rows
from pathkern._schedule.tiles import Workers
from pathkern.estimators.predictors import DualTerm, PrimalTerm


@immutable
class MeanCentres:
    """Centres that are means of training sequences in the kernel's feature space."""

    products: PrimalTerm | DualTerm
    """The inner products of a sequence with the centres."""
    squares: Array
    """Of the centres."""
    repair: float = 0.0
    """What clipping the negative eigenvalues added to the Gram matrix's diagonal, on average."""
    lacks_diagonal = True

    @property
    def width(self) -> int:
        return self.products.width

    def ranking(self, data: Sequences, workers: Workers) -> Array:
        """The squared distances, less each sequence's own kernel value."""
        return self.squares + self.repair - 2 * self.products(data, workers)


@immutable
class Components:
    """Scaled kernel principal components."""

    term: PrimalTerm | DualTerm
    mean: Array
    as_directions: bool
    """Whether each row is brought to length 1."""

    @property
    def width(self) -> int:
        return self.term.width

    def __call__(self, data: Sequences, workers: Workers) -> Array:
        points = self.term(data, workers) - self.mean
        return unit_rows(points) if self.as_directions else points


@immutable
class ExactCoordinates:
    features: FeatureMap

    @property
    def width(self) -> int:
        return self.features.size

    def __call__(self, data: Sequences, workers: Workers) -> Array:
        return features_of(self.features, data, workers)


@immutable
class PointCentres:
    coordinates: Components | ExactCoordinates
    points: Array
    lacks_diagonal = False

    @property
    def width(self) -> int:
        return self.coordinates.width

    def ranking(self, data: Sequences, workers: Workers) -> Array:
        """The squared distances."""
        return cdist(self.coordinates(data, workers), self.points, "sqeuclidean")
