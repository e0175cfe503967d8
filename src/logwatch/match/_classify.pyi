from collections.abc import Callable, Iterable

from logwatch._match import Candidates, Finder
from logwatch.decode._decode import Block
from logwatch.model.batch import Selection
from logwatch.rulebook import Rulebook

class Classifier:
    def __init__(
        self, finder: Finder, locators: Iterable[Callable[[str], object]], rulebook: Rulebook, selection: Selection
    ) -> None: ...
    def prefilter(self, block: Block, into: Candidates) -> None: ...
    def might_match(self, text: bytes, scratch: Candidates) -> bool: ...
