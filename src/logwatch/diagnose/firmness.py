"""How strongly the way in which an error was printed says that the program died of it."""

from typing import Final

from logwatch.support.lazy import lazy

IGNORED: Final = 0
"""Printed by clean-up code, which cannot end a program."""
SHRUGGED: Final = 1
"""Logged as a warning, or as an optional import that failed."""
LOGGED: Final = 2
"""A line on its own, or a traceback under a logger's message."""
PRINTED: Final = 3
"""A traceback that starts inside a function or at an import: something may have caught it."""
UNCAUGHT: Final = 4
"""A traceback that starts at the program's top level."""
FATAL: Final = 5
"""A sure rule, PyTorch's hook for uncaught exceptions, or a launcher's report of a death."""

_CLEAN_UP = lazy(r"Exception ignored|--- Logging error ---|Error in atexit\._run_exitfuncs|Error in sys\.exitfunc")
_WARNING = lazy(r"\b(?:WARN(?:ING)?|DEBUG|[Ww]arning)\b|(?:^|:)W\d{4} ")
_ERROR = lazy(r"\b(?:ERROR|INFO)\b|(?:^|:)[EI]\d{4} ")
_TROUBLE = lazy(r"(?i:unable|fail|could ?n|can ?n|caught|exception|not (?:available|installed|found))|\berror\b")
_OPTIONAL = lazy(r"(?i)\bimport|optional|not (?:available|installed)|disabl")
_DOING_WITHOUT = lazy(r"will (?:not be (?:enabled|available|used)|be (?:disabled|unavailable))")
_MISSING_MODULE = lazy(r"No module named '?(\w{1,100})")
_CARRYING_ON = lazy(
    r"(?i)\b(?:retrying|will retry|trying again|skipp(?:ing|ed) (?:this |the )?(?:batch|step|sample|iter)|continuing"
    r"|fall(?:ing)? ?back to|ignoring|(?:reduc|halv|lower|decreas)ing (?:the )?(?:micro.?)?batch|attempting to recover)"
)


def introduced_by(lead: str, header: str) -> int | None:
    """What the line before a traceback, and the text before its header, say of it; None if nothing."""
    if _CLEAN_UP.search(lead) or _CLEAN_UP.search(header):
        return IGNORED
    if "Error executing job with overrides" in lead:  # Hydra, which cuts the outer frames off, and exits.
        return UNCAUGHT
    if _WARNING.search(header):
        return SHRUGGED
    if _ERROR.search(header) or carries_on(lead):
        return LOGGED
    if "Warning: " in lead or not _TROUBLE.search(lead):
        return None
    if _WARNING.search(lead) or _ERROR.search(lead) or _DOING_WITHOUT.search(lead):
        return LOGGED
    return None


def shrugs_off(lead: str, error: str, importing: bool) -> bool:
    """Whether the line that introduces a traceback makes light of its error. It may stand there by chance."""
    if not importing:
        return bool(_WARNING.search(lead))
    if missing := _MISSING_MODULE.search(error):
        return missing[1].lower().strip("_")[:5] in lead.lower() or "optional" in lead.lower()
    return bool(_OPTIONAL.search(lead) or _WARNING.search(lead))


def carries_on(text: str) -> bool:
    """The program says that it has handled an error."""
    return bool(_CARRYING_ON.search(text, 0, 400))
