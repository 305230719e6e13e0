"""What an error asks of the call that failed: its cue, and any argument to put right."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from reflex_factory.envs.results import nodes, structured
from reflex_factory.protect.wording.cues import category_of, cue_in, gist, worded_cue
from reflex_factory.schemas.messages import Cue, ToolCall
from reflex_factory.schemas.traits import ToolTraits

ASKS = re.compile(
    r"\b(ask|with|from|to|only|get) the user\b|\buser('s)? (must|has to|explicit)", re.IGNORECASE
)
APPROVAL = re.compile(r"confirm|approv|consent|undone|irreversible|destructive", re.IGNORECASE)
PENDING = re.compile(
    r"still (working|running)|in_progress|still in progress|not finished|result pending|"
    r"(keep|go on) waiting|\brunning\W.*call again",
    re.IGNORECASE,
)
RENAMED = re.compile(
    r"(unknown|unexpected|no|old|not a known)[ _]"
    r"(parameter|argument|field|keyword|option|property)|"
    r"(parameter|argument|field) \S+ (\w+ ){1,2}renamed",
    re.IGNORECASE,
)
POINTER = re.compile(
    r"\b(use|try|pass|mean|meant|expected|allowed|supported|one of|choose from|(must|should) be|"
    r"now|current|new|(moved|renamed|merged)[ _](to|into)|replaced by)\b",
    re.IGNORECASE,
)
# A value is quoted, or is an id with letters and digits. A bare word is more often prose.
OFFERED = re.compile(r"""(?<!\w)["'`]([^"'`\n]+)["'`]|\b([A-Za-z]+[-_]?\d[\w-]*)""")
DESCRIBES = re.compile(r"str(ing)?|int(eger)?|number|bool(ean)?|array|object|null|.*YYYY.*")
# Errors that are about the call itself, and not about the service.
OF_THE_CALL = ("moved", "rejected", "refused")


@dataclass(frozen=True)
class Diagnosis:
    cue: Cue
    argument: str | None = None
    # The value to send or, for `renamed`, the argument's new name.
    replacement: str | None = None


def _whole(word: str) -> str:
    return rf"(?<![\w-]){re.escape(word)}(?![\w-])"


def _has(text: str, word: str) -> bool:
    return re.search(_whole(word), text) is not None


def _unwrapped(text: str) -> tuple[str, str]:
    """The error with JSON's escapes undone: with its keys, and without."""
    tree = structured(text)
    if not isinstance(tree, dict):
        return gist(text), gist(text)
    leaves = [(route, leaf) for route, leaf in nodes(tree) if isinstance(leaf, str)]
    said = [leaf if " " in leaf else f'"{leaf}"' for _, leaf in leaves]
    keys = [" ".join(key for key in route if isinstance(key, str)) for route, _ in leaves]
    return gist("\n".join(map(" ".join, zip(keys, said, strict=True)))), gist("\n".join(said))


def _successor(said: str, value: str) -> str | None:
    """An id that is the old one with a suffix."""
    found = re.search(rf"(?<![\w-]){re.escape(value)}(?:[-_][^\W_]+)+", said)
    return found[0] if found else None


def _respelt(said: str, value: str) -> str | None:
    spellings = re.findall(_whole(value), said, re.IGNORECASE)
    return next((each for each in reversed(spellings) if each != value), None)


def _offered(text: str, refused: str, call: ToolCall) -> str | None:
    """The only value that the error points to, or of several the one most like `refused`."""
    if not (pointer := POINTER.search(text)):
        return None
    sent = {call.name, *call.arguments, *map(str, call.arguments.values())}
    found = {quoted or bare for quoted, bare in OFFERED.findall(text[pointer.end() :])}
    options = sorted(each for each in found - sent if not DESCRIBES.fullmatch(each))
    closest = options if len(options) == 1 else get_close_matches(refused, options, 1)
    return closest[0] if closest else None


def _renaming(text: str, said: str, call: ToolCall) -> Diagnosis | None:
    if not RENAMED.search(said):
        return None
    words = [each for each in re.findall(r"\w+", said) if each not in (call.name, *call.arguments)]
    for old in (name for name in call.arguments if _has(said, name)):
        alike = [each for each in words if f"_{old}_" in f"_{each}_" and not RENAMED.match(each)]
        if new := next(iter(alike), None) or _offered(text, old, call):
            return Diagnosis("renamed", old, new)
    return None


def diagnose(call: ToolCall, error: str, traits: ToolTraits) -> Diagnosis:
    text, said = _unwrapped(error)
    values = {name: each for name, each in call.arguments.items() if isinstance(each, str) and each}
    named = [name for name, value in values.items() if _has(said, value)]
    named += [name for name in values if _has(said, name)]
    subject = next(iter(named), traits.id_argument)
    # An echo of the call, such as a tool named list_disabled_users, says nothing about the error.
    plain = gist(error)
    for echo in (call.name, *(value for value in values.values() if len(value) > 3)):
        plain = re.sub(_whole(echo), "_", plain)
    if ASKS.search(plain) and APPROVAL.search(plain):
        return Diagnosis("ask_approval")
    if ASKS.search(plain):
        return Diagnosis("ask_fact", subject)
    if PENDING.search(plain):
        return Diagnosis("pending")
    cue = worded_cue(plain) or cue_in(plain, category_of(plain))
    for name, value in values.items():
        if name == traits.id_argument and (new := _successor(said, value)):
            return Diagnosis("moved", name, new)
        if (cue in OF_THE_CALL or name in named) and (new := _respelt(said, value)):
            return Diagnosis("rejected", name, new)
    if renaming := _renaming(text, said, call):
        return renaming
    if cue in OF_THE_CALL and subject in values and (new := _offered(text, values[subject], call)):
        moved = subject == traits.id_argument and cue != "rejected"
        return Diagnosis("moved" if moved else "rejected", subject, new)
    return Diagnosis(cue)
