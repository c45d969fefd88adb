"""One run of each gallery example serves both languages.

Its text holds ``.. lang:: en`` and ``.. lang:: zh`` lines, each starting a passage that lasts
until the next such line or ``.. lang:: end``. A build keeps the passages of its own language.
"""

import re

from sphinx.application import Sphinx

_PASSAGE = re.compile(r"^\.\. lang:: (\w+)\n(.*?)(?=^\.\. lang:: )", re.MULTILINE | re.DOTALL)
_LINK_TO_DOWNLOADS = (
    r".. only:: html\n\n    .. note::\n +:class: sphx-glr-download-link-note\n\n.*\n.*\n"
)
# sphinx-gallery's own words.
_CHINESE = {
    r"Download Jupyter notebook: ": "下载 Jupyter Notebook：",
    r"Download Python source code: ": "下载 Python 源码：",
    r"Download zipped: ": "下载压缩包：",
}


def in_language(text: str, language: str) -> str:
    text = _PASSAGE.sub(lambda found: found[2] if found[1] == language else "", text)
    return text.replace(".. lang:: end\n", "")


def keep_one_language(app: Sphinx, docname: str, source: list[str]) -> None:
    if not docname.startswith("docs/gallery/"):
        return
    language = app.config.language[:2]
    text = re.sub(_LINK_TO_DOWNLOADS, "", in_language(source[0], language))
    # A tooltip is the example's first paragraph, in whichever language comes first.
    text = re.sub(r' tooltip="[^"]*"', "", text)
    # The index repeats each title as plain text; a link takes it from the page, in its language.
    text = re.sub(r'<div class="sphx-glr-thumbnail-title">.*?</div>', "", text)
    if language == "zh":
        for pattern, chinese in _CHINESE.items():
            text = re.sub(pattern, chinese, text)
    source[0] = text
