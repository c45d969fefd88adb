"""Everything that compare says. The texts are in messages.toml, in both languages."""

import tomllib
from pathlib import Path
from typing import NamedTuple

_SIDES = {"en": {"old": "old", "new": "new"}, "zh": {"old": "旧", "new": "新"}}
TEXTS: dict[str, list[str]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


class Message(NamedTuple):
    id: str
    # A field may be another message, or a list of them.
    fields: dict[str, object]

    def text(self, language: str) -> str:
        def worded(value: object) -> object:
            if isinstance(value, list):
                return say("and").text(language).join(part.text(language) for part in value)
            return value.text(language) if isinstance(value, Message) else value

        fields = {name: worded(value) for name, value in self.fields.items()}
        if "side" in fields:
            fields["option"] = fields["side"]
            fields["side"] = _SIDES[language][str(fields["side"])]
        return TEXTS[self.id][language == "zh"].format(**fields)


def say(id: str, **fields: object) -> Message:
    return Message(id, fields)


class CannotCompare(Exception):
    """``error`` is a traceback, and ``output`` the end of what the script printed."""

    def __init__(self, message: Message, error: str = "", output: str = "") -> None:
        super().__init__(message.text("en"))
        self.message, self.error, self.output = message, error, output
