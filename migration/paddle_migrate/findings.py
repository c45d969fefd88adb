"""What the user is told about one place in a file."""

from dataclasses import dataclass
from enum import StrEnum

from .catalog import message


class Kind(StrEnum):
    REWRITTEN = "rewritten"
    REVIEW = "review"
    MANUAL = "manual"


@dataclass(frozen=True)
class Finding:
    key: str
    """``rule.message`` in the catalog."""
    fields: dict[str, str]
    offset: int
    """In characters, in the text as it was."""
    new_offset: int
    """The same place in the migrated text."""

    @property
    def rule(self) -> str:
        return self.key.partition(".")[0]

    @property
    def kind(self) -> Kind:
        return Kind(message(self.key).kind)

    def text(self, language: str = "en") -> str:
        return message(self.key).text[language].format(**self.fields)
