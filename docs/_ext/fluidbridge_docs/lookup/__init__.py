"""A page for every name of fluid and for every rule, and the lists that lead to them."""

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from . import directives, pages


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("mapping-table", directives.MappingTable)
    app.add_directive("migration-rules", directives.RuleTable)
    app.add_directive("migration-example", directives.MigrationExample)
    app.add_directive("differences", directives.Differences)
    app.add_role("fluid", directives.NameLink())
    app.add_role("rule", directives.RuleLink())
    app.connect("html-collect-pages", pages.write)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
