"""`quiesce.linalg.LinAlgError`. It is imported on first use, because it needs NumPy."""

import numpy


class LinAlgError(numpy.linalg.LinAlgError):
    """A matrix is singular, is not positive definite, or has the wrong shape."""

    __module__ = "quiesce.linalg"
