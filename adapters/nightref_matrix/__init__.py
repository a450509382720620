"""nightref on Matrix, with end-to-end encryption."""

from nightref_matrix._adapter import MatrixAdapter

__all__ = ["MatrixAdapter"]
