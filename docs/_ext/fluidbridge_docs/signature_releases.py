"""Labels each headline signature with the releases that really have it."""

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger

from paddle_conform.model import Text
from paddle_conform.reports import spans

from .recorded import recorded_verdicts

_LABEL = Text("Signature in Paddle {}", "Paddle {}的签名")


def label_signatures(app: Sphinx, doctree: nodes.document) -> None:
    language = app.config.language[:2]
    for signature in doctree.findall(addnodes.desc_signature):
        name = signature.get("fullname", "")
        if not name.startswith("paddle."):
            continue
        parameters = [part.astext() for part in signature.findall(addnodes.desc_parameter)]
        releases = [
            verdict.target
            for verdict in recorded_verdicts()
            if verdict.case.request["kind"] == "signature"
            and verdict.case.request["api"] == name
            and verdict.outcome.get("values", {}).get("parameters") == parameters
        ]
        if not releases:
            getLogger(__name__).warning("no release has this signature", location=signature)
            continue
        span = spans.in_words(releases, closed=True)[language]
        label = _LABEL[language].format(span + " " * (language == "zh"))
        signature.insert(0, nodes.inline(label, label, classes=["signature-release"]))
