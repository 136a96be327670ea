"""How vision's inner loops are compiled."""

from functools import partial
from typing import Any

from numba import njit

# A number whose width Numba infers, where Python's and NumPy's integers mix.
Scalar = Any

_compile = partial(njit, cache=True, nogil=True, fastmath=True, error_model="numpy")
# For kernels that make arrays.
allocating_kernel = _compile()
# For the rest. With no reference counting, taking a row of an array costs nothing.
kernel = _compile(_nrt=False)
# For those so short that passing their arrays would cost more than their work.
inline_kernel = _compile(_nrt=False, forceinline=True)
