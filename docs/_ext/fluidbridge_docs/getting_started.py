"""Registers what takes a reader from the site to a working install."""

import os

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from . import packages
from .difference_links import DifferenceLink
from .example_tabs import ErrorFix
from .first_example import FirstExample
from .gallery_downloads import offer_downloads
from .release_recipes import ReleaseNeeds, ReleaseRecipes


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_config_value("repository", os.environ.get("FLUIDBRIDGE_REPOSITORY", ""), "env")
    app.connect("config-inited", packages.check_repository)
    app.connect("build-finished", packages.publish)
    app.connect("source-read", offer_downloads)
    app.add_role("package", packages.PackageLink())
    app.add_role("difference", DifferenceLink())
    app.add_directive("install-commands", packages.InstallCommands)
    app.add_directive("repository", packages.Repository)
    app.add_directive("release-needs", ReleaseNeeds)
    app.add_directive("release-recipes", ReleaseRecipes)
    app.add_directive("first-example", FirstExample)
    app.add_directive("error-fix", ErrorFix)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
