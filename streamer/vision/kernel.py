"""How vision's inner loops are compiled."""

from numba import njit

# For kernels that make arrays.
allocating_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
# For the rest. With no reference counting, taking a row of an array costs nothing.
kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy", _nrt=False)
