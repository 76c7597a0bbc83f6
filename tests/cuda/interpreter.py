"""Runs the threads of a PTX kernel on host memory. It knows only what our kernels are made of."""

import ctypes
import operator
import re
from fractions import Fraction

import numpy as np

KINDS = {
    "pred": np.dtype(bool),
    **{
        f"{letter}{8 * size}": np.dtype(f"{code}{size}")
        for letter, code in zip("busf", "uuif", strict=True)
        for size in (2, 4, 8)
    },
}


def fma(a, b, c):
    exact = np.isfinite([a, b, c]).all() and Fraction(a.item()) * Fraction(b.item())
    return float(exact + Fraction(c.item())) if exact else a * b + c


def insert_bits(bits, word, start, length):
    mask = ((1 << int(length)) - 1) << int(start)
    return int(word) & ~mask | int(bits) << int(start) & mask


OPERATIONS = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "abs", "xor")},
    **dict.fromkeys(("mov", "cvt", "cvta"), lambda x: x),
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.invert,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "div": lambda a, b: a / b if a.dtype.kind == "f" else a // b,
    "sqrt": np.sqrt,
    "fma": fma,
    "bfi": insert_bits,
    "selp": lambda a, b, chosen: a if chosen.tobytes()[0] else b,
}


def bits_of(value, kind):
    return int.from_bytes(np.asarray(value).astype(kind).tobytes(), "little")


class Kernel:
    def __init__(self, ptx):
        head, _, body = re.sub(r"//.*", "", ptx).partition("\n{")
        self.parameters = re.findall(r"\.param \.(\w+) (\w+)", head)
        self.tables = {
            name: np.fromstring(values, np.uint8, sep=",")
            for name, values in re.findall(r"\.b8 (\S+)\[\d+\] = \{(.*?)\}", head)
        }
        self.code = [
            re.findall(r"[^\s,{}\[\]]+", line) for line in re.split(r";|(?<=\d):", body)[:-1]
        ]
        self.labels = {words[0]: number for number, words in enumerate(self.code)}

    def run(self, groups, size, arguments):
        """Run `groups` of `size` threads. `arguments` are plain numbers."""
        given = {name: table.ctypes.data for name, table in self.tables.items()}
        for (kind, name), value in zip(self.parameters, arguments, strict=True):
            given[name] = bits_of(value, KINDS[kind])
        for thread in range(groups * size):
            group, member = divmod(thread, size)
            place = {"%nctaid.x": groups, "%ntid.x": size, "%ctaid.x": group, "%tid.x": member}
            with np.errstate(all="ignore"):
                Thread(given | place).run(self)


class Thread(dict):
    """The bits of each register."""

    def __missing__(self, text):
        if text[:2] in ("0f", "0d"):
            return int(text[2:], 16)
        base, plus, offset = text.partition("+")
        return self[base] + int(offset) if plus else int(text, 0) % 2**64

    def read(self, operand, kind):
        return np.frombuffer(self[operand].to_bytes(8, "little"), kind)[0]

    def run(self, kernel):
        line = 0
        while (words := kernel.code[line]) != ["ret"]:
            line += 1
            if words[0][0] == "@":
                condition, *words = words
                if bool(self[condition.lstrip("@!")]) == ("!" in condition):
                    continue
            if words[0].startswith("bra"):
                line = kernel.labels[words[1]]
            elif words[0][0] not in ".$":
                self.execute(words[0].split("."), words[1:])

    def execute(self, parts, operands):
        name, kind, (target, *sources) = parts[0], KINDS[parts[-1]], operands
        if name == "st":
            data = b"".join(self.read(source, kind).tobytes() for source in sources)
            assert self[target] % len(data) == 0, "a GPU faults on a misaligned store"
            ctypes.memmove(self[target], data, len(data))
        elif name == "ld" and "param" not in parts:
            [address] = sources
            self[target] = int.from_bytes(ctypes.string_at(self[address], kind.itemsize), "little")
        elif name == "ld":
            self[target] = self[sources[0]]
        elif name == "mov" and len(sources) == 2 and target.startswith(("%rd", "%fd")):
            self[target] = self[sources[0]] % 2**32 | self[sources[1]] % 2**32 << 32
        elif name == "mov" and len(sources) == 2:
            self[sources[0]], self[target] = divmod(self[sources[1]], 2**32)
        elif name == "setp":
            a, b = (self.read(source, kind) for source in sources)
            unordered = a != a or b != b
            self[target] = int(
                parts[1][-1] == "u" if unordered else getattr(operator, parts[1][:2])(a, b)
            )
        else:
            values = [self.read(source, kind) for source in sources]
            if name == "cvt":
                kind = KINDS[parts[-2]]
            elif "wide" in parts:
                kind = KINDS[f"{parts[-1][0]}64"]
                values = [value.astype(kind) for value in values]
            self[target] = bits_of(OPERATIONS[name](*values), kind)
