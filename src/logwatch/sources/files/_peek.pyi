PEEK_BYTES: int

def peek(places: list[tuple[int, int]]) -> list[bytes]:
    """Up to PEEK_BYTES from each descriptor and offset; none where the read fails."""
