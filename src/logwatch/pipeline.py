"""Decode, match and select for one stream: the path that `scan` and `run` share."""

from logwatch._match import KERNELS, Candidates, Finder
from logwatch.decode._decode import Block, Decoder
from logwatch.match._classify import Classifier
from logwatch.match._select import Selector
from logwatch.match.plan import make_plan
from logwatch.model.batch import Batch, Origin, Selection
from logwatch.rulebook import Rulebook


def compile_classifier(rulebook: Rulebook, selection: Selection, kernel: str = KERNELS[0]) -> Classifier:
    plan = make_plan([*rulebook.patterns, *(signal.pattern for signal in selection.signals)])
    return Classifier(Finder(plan, kernel), [regex.search for regex in plan.regexes], rulebook, selection)


class Workspace:
    """One thread's memory for the read in hand."""

    def __init__(self, kernel: str = KERNELS[0]) -> None:
        self.block = Block(portable=kernel == "portable")
        self.candidates = Candidates()


class Stream:
    """Each read goes through `prepare`, which threads may run in parallel, and then `batch`, which they must not.

    pyre2 gives up the GIL on every call, and waits up to 5 ms for it back if another thread is busy in Python.
    """

    __slots__ = ("decoder", "id", "origin", "rewritten", "selector")

    def __init__(
        self, id: int, origin: Origin, decoder: Decoder | None = None, selector: Selector | None = None
    ) -> None:
        self.id = id
        self.origin = origin
        self.decoder = decoder or Decoder()
        self.selector = selector or Selector()
        self.rewritten = False

    def prepare(self, classifier: Classifier, workspace: Workspace, size: int, ended: bool = False) -> None:
        self.decoder.decode(workspace.block, size, ended)
        classifier.prefilter(workspace.block, workspace.candidates)

    def batch(
        self,
        classifier: Classifier,
        workspace: Workspace,
        size: int,
        ended: bool = False,
        backlog: bool = False,
        with_latest: bool = False,
    ) -> Batch:
        lines = self.selector.select(classifier, workspace.block, workspace.candidates)
        latest = self.selector.latest(self.decoder) if with_latest else ()
        rewritten, self.rewritten = self.rewritten, False
        return Batch(self.id, self.origin, size, workspace.block.line_count, lines, latest, backlog, rewritten, ended)

    def quiet_batch(self, classifier: Classifier, backlog: bool = False) -> Batch:
        """What a stream that has gone quiet holds back: its unfinished line, and its latest ones."""
        lines = self.selector.peek(classifier, self.decoder)
        return Batch(self.id, self.origin, 0, 0, lines, self.selector.latest(self.decoder), backlog)
