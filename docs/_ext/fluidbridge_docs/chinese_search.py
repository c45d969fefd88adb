"""Search for Chinese pages. Sphinx's own names a stemmer that it does not ship.

The index and the query are both split into Latin words and overlapping pairs of Han characters,
so no dictionary is needed and the two always agree.
"""

import re

from sphinx.search.en import SearchEnglish


class SearchHanPairs(SearchEnglish):
    lang = "zh-pairs"
    js_splitter_code = r"""
function splitQuery(query) {
  return (query.match(/[\u4e00-\u9fff]+|\w+/g) || []).flatMap((run) =>
    /^\w/.test(run) || run.length < 2
      ? [run]
      : Array.from({ length: run.length - 1 }, (_, i) => run.slice(i, i + 2)));
}
"""

    def split(self, input: str) -> list[str]:
        words = re.findall(r"\w+", input, re.ASCII)
        for run in re.findall(r"[\u4e00-\u9fff]+", input):
            words += [run[i : i + 2] for i in range(max(1, len(run) - 1))]
        return words
