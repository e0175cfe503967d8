"""Reads Markdown with a real parser."""

from markdown_it import MarkdownIt

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def parsed(document):
    """Return the type and the content of every token, inline ones included."""
    return [(each.type, each.content) for block in _PARSER.parse(document) for each in (block.children or [block])]


def markup(document):
    """Return the document's structure without its words."""
    return [kind for kind, _ in parsed(document) if kind not in ("text", "code_inline")]
