"""How the functions that users call from their own code are compiled."""

# LLVM vectorises a loop only if its calls are inlined. Numba's own inlining would put our
# arithmetic under the caller's `fastmath`, which changes values; LLVM's keeps it apart.
INLINED = {"fastmath": False, "forceinline": True}
