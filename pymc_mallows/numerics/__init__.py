"""Tools that know nothing of rankings: compiling, random streams, interpolation and quadrature."""
