"""The site's Sphinx extensions, and the runner of its examples."""
