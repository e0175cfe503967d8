"""Regular expressions that compile on first use: most never meet a line, and start-up should not pay for them."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def __getattr__(self, name: str) -> Any:
        method = self.__dict__[name] = getattr(re.compile(self.pattern), name)
        return method


def lazy(pattern: str) -> re.Pattern[str]:
    return cast(re.Pattern[str], _Lazy(pattern))
