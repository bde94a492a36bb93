"""Online convex optimisation with a compiled core."""
