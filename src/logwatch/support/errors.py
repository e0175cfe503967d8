"""The one error that users are meant to see."""


class InputError(ValueError):
    """Bad usage, config, rules or input. The message is one line that names the cause; commands exit 2."""
