"""From random words to variates. Samplers hold the mathematics and no state.

A sampler takes `words` and its law's parameters, and returns the values of one block. It is told
nothing of streams or positions.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

from deviates._lanes import Lanes

# Gives the two words of a slot. Most samplers need slot 0 alone. The words have 64 bits, or 32
# where a law is native in float32, and then there are two lanes for each block.
Words: TypeAlias = Callable[[int], tuple[Lanes, Lanes]]

# Two values that a sampler makes before it looks at its shape, so that they can be made ahead.
Shapeless: TypeAlias = tuple[Lanes, ...]

# A sampler returns this to be called again with the words of the next attempt.
REJECTED = -math.inf
