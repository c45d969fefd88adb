"""Chinese for the controls that the theme leaves in English, or words oddly."""

from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.locale import get_translation

_CHINESE = {
    "Breadcrumb": "当前位置",
    "Collapse Sidebar": "收起侧栏",
    "Color mode": "颜色模式",
    "Dark": "深色",
    "Expand Sidebar": "展开侧栏",
    "Home": "首页",
    "Light": "浅色",
    "On this page": "本页目录",
    "Site navigation": "网站导航",
    "System Settings": "跟随系统",
    "next": "下一页",
    "previous": "上一页",
}
_THEMES_OWN = get_translation("sphinx")


def translate_theme(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: nodes.document | None
) -> None:
    if app.config.language.startswith("zh"):
        context["_"] = lambda words: _CHINESE.get(words) or str(_THEMES_OWN(words))
        context["theme_search_bar_text"] = "搜索文档……"
