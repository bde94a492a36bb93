"""The convex sets that learners play in."""

from .base import TOLERANCE, Domain
from .custom import CustomDomain
from .shapes import Ball, Box, L1Ball, Simplex

__all__ = ["TOLERANCE", "Ball", "Box", "CustomDomain", "Domain", "L1Ball", "Simplex"]
