"""Array types, and the way to declare a loop that numba compiles."""
