"""k-means++ clustering with Euclidean distance (De Vine et al., ALTA 2015, 3.2.4)."""

from seqcrf.kmeans.centres import Centres, nearest
from seqcrf.kmeans.fitting import MAX_ITERATIONS, fit
from seqcrf.kmeans.refining import SWEEPS, Clustering

__all__ = ["MAX_ITERATIONS", "SWEEPS", "Centres", "Clustering", "fit", "nearest"]
