"""What a derivation raises."""


class DerivationError(ValueError):
    """The outputs have no density, or none could be derived and confirmed."""


class NotADensityError(DerivationError):
    """The problem itself is invalid, at least at the values tried for its parameters."""


class UnsolvedError(DerivationError):
    """An equation has no solution that we can write down. Another route may avoid it."""
