"""Labels each headline signature with the releases that really have it."""

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger

from paddle_conform.model import Text
from paddle_conform.reports import spans

from .recorded import recorded_verdicts

_LABEL = Text("Signature in Paddle {}", "Paddle {} 的签名")
_OTHERS = Text("other releases differ", "其他版本有所不同")


def label_signatures(app: Sphinx, doctree: nodes.document) -> None:
    language = app.config.language[:2]
    for signature in doctree.findall(addnodes.desc_signature):
        name = signature.get("fullname", "")
        if not name.startswith("paddle."):
            continue
        parameters = [part.astext() for part in signature.findall(addnodes.desc_parameter)]
        recorded = {
            verdict.target: verdict.outcome["values"]["parameters"]
            for verdict in recorded_verdicts()
            if verdict.case.request["kind"] == "signature"
            and verdict.case.request["api"] == name
            and verdict.ran
        }
        releases = [release for release, real in recorded.items() if real == parameters]
        if not releases:
            getLogger(__name__).warning("no release has this signature", location=signature)
            continue
        words = _LABEL[language].format(spans.in_words(releases, closed=True)[language])
        label = nodes.inline(words, words, classes=["signature-release"])
        if len(releases) < len(recorded):
            label += nodes.Text(" · ")
            label += nodes.reference("", _OTHERS[language], refid="signature-by-release")
        signature.insert(0, label)
