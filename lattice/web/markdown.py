"""Renders stored Markdown, in which HTML, links and images all stay text."""

from collections.abc import Sequence
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

from lattice.web.highlight import code_block

_LONGEST_ADDRESS = 300


def markdown(text: str) -> Markup:
    return Markup(_PARSER.render(text))


class _Renderer(RendererHTML):
    """Each method replaces the library's own for the token of that name."""

    def link_open(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        return f'<span class="link" title="{escape(_target(tokens[index], "href"))}">'

    def link_close(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        link = next(tokens[n] for n in range(index, -1, -1) if tokens[n].type == "link_open")
        # The label of a link to a file is its name, and that of <https://...> is its address.
        is_shown = "://" in _target(link, "href") and link.markup != "autolink"
        return "</span>" + (_address(link, "href") if is_shown else "")

    def image(self, tokens: Sequence[Token], idx: int, *_: object, **__: object) -> str:
        return f"[image: {escape(tokens[idx].content)}]{_address(tokens[idx], 'src')}"

    def fence(self, tokens: Sequence[Token], idx: int, *_: object, **__: object) -> str:
        language = next(iter(tokens[idx].info.split()), "")
        return f"<pre><code>{code_block(tokens[idx].content, language)}</code></pre>\n"

    def td_open(self, tokens: Sequence[Token], index: int, *_: object) -> str:
        """Aligns a table's cell by a class, since the content security policy allows no `style`."""
        alignment = str(tokens[index].attrs.get("style", "")).removeprefix("text-align:")
        return f'<{tokens[index].tag} class="{alignment}">'

    th_open = td_open


def _target(token: Token, attribute: str) -> str:
    return unquote(str(token.attrs[attribute]))


def _address(token: Token, attribute: str) -> str:
    return f' <span class="address">({escape(_target(token, attribute)[:_LONGEST_ADDRESS])})</span>'


# This preset has tables, and no HTML. A link's definition would be text that the reader never sees.
_PARSER = MarkdownIt("js-default", {"breaks": True}, renderer_cls=_Renderer).disable("reference")
