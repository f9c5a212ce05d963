"""Keep of a kernel's output what a browser only shows.

JupyterLab trusts what a kernel displays. A script in it would run with the user's session, outside the sandbox, and
the address of a picture could carry data to any host.
"""

import re
from typing import Any

from turbohtml.clean import OnDisallowed, Policy, Sanitizer

_SHOWN_AS_THEY_ARE = (
    *("text/plain", "text/latex", "application/json"),
    *("image/png", "image/jpeg", "image/gif", "image/svg+xml"),  # SVG is shown in an img element, which runs nothing
)
_REGISTERED = "application/vnd.arc"
_TAGS = (
    "table caption thead tbody tfoot tr th td div span p br hr pre code b strong i em small sub sup "
    "ul ol li dl dt dd h1 h2 h3 h4 h5 h6 blockquote details summary"
)
_HTML = Sanitizer(
    Policy(
        tags=frozenset(_TAGS.split()),
        attributes={"*": frozenset({"colspan", "rowspan"})},
        on_disallowed_tag=OnDisallowed.STRIP,
        remove_with_content=frozenset({"script", "style"}),
    )
)
_TAG_OR_LINK = re.compile(r"<[A-Za-z/!?]|\][(:]")


def inert(bundle: object) -> dict[str, Any]:
    if not isinstance(bundle, dict):
        return {}
    kept = {kind: data for kind, data in bundle.items() if kind in _SHOWN_AS_THEY_ARE or kind.startswith(_REGISTERED)}
    if isinstance(html := bundle.get("text/html"), str) and (cleaned := _HTML.sanitize(html)).strip():
        kept["text/html"] = cleaned
    if isinstance(markdown := bundle.get("text/markdown"), str):
        kept["text/plain" if _TAG_OR_LINK.search(markdown) else "text/markdown"] = markdown
    return kept


def inert_content(content: dict[str, Any]) -> dict[str, Any]:
    """Of any message. A payload can write cells and open the pager, and only the pager's text is kept."""
    if "data" in content:
        content = content | {"data": inert(content["data"])}
    if "payload" in content:
        payload = content["payload"] if isinstance(content["payload"], list) else []
        pages = [item for item in payload if isinstance(item, dict) and item.get("source") == "page"]
        content = content | {"payload": [page | {"data": inert(page.get("data"))} for page in pages]}
    return content
