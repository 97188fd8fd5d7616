"""Small pieces of sentences that every kind of outcome uses."""


def in_words(names: list[str]) -> str:
    """'a, b and c'."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def p_text(p: float) -> str:
    return f"{p:.3g}" if p < 0.1 else f"{p:.2f}"


def with_interval(value: float, interval: tuple[float, float], digits: int = 3) -> str:
    return f"{value:.3f} (95% interval {interval[0]:.{digits}f} to {interval[1]:.{digits}f})"
