"""Operations that move values between lanes."""

from llvmlite import ir

from deviates._lanes.operators import U32, U64, Lanes, split, where


def lane_numbers(like: Lanes, width: int) -> Lanes:
    """0, 1, ..., width - 1, as words of the type of `like`."""
    if width == 1:
        return like.constant(0)
    return Lanes(like.builder, ir.Constant(ir.VectorType(like.element, width), list(range(width))))


def halves(word: Lanes) -> Lanes:
    """Twice as many lanes: the low, then the high half of each 64-bit word."""
    return Lanes(word.builder, word.builder.bitcast(word.value, ir.VectorType(U32, 2 * word.width)))


def interleave(*parts: Lanes) -> Lanes:
    """Lane 0 of each of one or two parts, then lane 1 of each, and so on."""
    if len(parts) == 1:
        return parts[0]
    first, second = parts
    builder, width = first.builder, first.width
    if width == 1:
        return Lanes(builder, builder.insert_element(first.repeated(2).value, second.value, U32(1)))
    order = [lane + side * width for lane in range(width) for side in (0, 1)]
    indices = ir.Constant(ir.VectorType(U32, 2 * width), order)
    return Lanes(builder, builder.shuffle_vector(first.value, second.value, indices))


def mask_bits(condition: Lanes) -> Lanes:
    """One word whose bit i is lane i of the condition."""
    builder = condition.builder
    return Lanes(builder, builder.bitcast(condition.value, ir.IntType(condition.width))).to(U64)


def pick(values: Lanes, lane: Lanes) -> Lanes:
    """One of a few lanes, chosen when the code runs."""
    chosen, *others = split(values)
    # Selects, and not an indexed extraction, which would go through memory.
    for number, other in enumerate(others, 1):
        chosen = where(lane.equals(number), other, chosen)
    return chosen
