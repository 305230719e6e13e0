"""Recognises an error that is a standard refusal and nothing more.

"403 Forbidden" proves that a write did not run. "Stored, but the notification was forbidden" has
the same keyword and proves nothing. So an error counts only if it has a refusal's phrase, and
every other word is one that refusals are made of or an echo of the call. One unknown word, in any
language, leaves the outcome unknown.
"""

import re

from reflex_factory.envs.results import nodes, scalars, structured
from reflex_factory.protect.calls import Json
from reflex_factory.protect.identity import values_of
from reflex_factory.protect.tools import Tool
from reflex_factory.schemas.trait_rules import name_words

LONGEST_REFUSAL = 1000
# The SDKs' own words for arguments that failed the tool's schema, which is checked before it runs.
INPUT_VALIDATION = (
    r"(?i)\W*((error (executing|calling) tool \S+|(mcp )?error -32602):? )*"
    r"(input validation error|invalid arguments for (tool )?{tool}|"
    r"\d+ validation errors? for (call\[{tool}\]|{tool}arguments))"
)
# What an error offers in the place of a wrong argument: a list of single values.
OFFERED_VALUE = r"""['"]?[\w@/-]++['"]?"""
OFFER = re.compile(
    r"((allowed|supported|valid)( values)?:|one of|did you mean|expected|choose from|"
    rf"(should|must) be):? \[?{OFFERED_VALUE}((, | \| | or ){OFFERED_VALUE})*[].?)]*$",
    re.IGNORECASE,
)
# The remaining patterns see lower-case words with no punctuation.
CREDENTIAL = r"(token|session|credentials?|key|login|jwt|signature|password|card)"
REFUSAL = re.compile(
    r"\b(bad request|unauthori[sz]ed|unauthenticated|payment required|forbidden|not found|"
    r"not (allowed|permitted|authori[sz]ed|authenticated|logged in)|"
    r"too many( concurrent)? (requests|calls|queries)|resource exhausted|"
    r"unprocessable( entity| content)?|(payload|content|entity) too large|unsupported media type|"
    r"rate ?limit(ed)?|throttl(ed|ing)|(quota|rate|limit)( has been| was| is)? (exceeded|reached)|"
    r"(permission|access)( is)? denied|do(es)? not have (permission|access)|"
    r"(re)?(authentication|authorization|precondition) (failed|required|error)|"
    rf"{CREDENTIAL}( has| have| is| was)?( been)? (expired|declined|revoked|stale|no longer valid)|"
    rf"(expired|stale|declined) (access )?{CREDENTIAL}|(log|sign) in again|out of stock|sold out|"
    r"(insufficient|not enough) (funds|balance|credit|stock|scope|permissions?|privileges|quota)|"
    r"(invalid|missing|unsupported)(?= \w)|is (required|invalid|missing)|is a required property|"
    r"(must|should)( not)? be|is not (of type|one of|a valid)|does not exist|already exists|"
    r"(unknown|unexpected|no such)( keyword)? (tool|method|argument|parameter|field)|"
    r"no such file or directory|file (already )?exists|connection refused|econnrefused)\b"
)
REFUSAL_STATUS = re.compile(r"\b4(0[0-5]|1[035]|2[29])\b")
# A success's status is no refusal, 408 and 499 are timeouts, and a 5xx can follow the work.
OPEN_STATUS = re.compile(r"\b([25]\d\d|408|499|3260[3-9])\b")
# What may stand around a refusal: a library's wrapping, and advice on when to try again.
SURROUNDINGS = re.compile(
    r"\b(error (executing|calling) tool|request failed with|an error occurred|about blank|"
    r"(ok|success) false|errno \d+|http 1 1|(between \d+ and|than|at (most|least)) \d+|"
    r"((and )?(try again|retry)|wait|resets)( later| soon| shortly)?( (in|after))?( (ms|seconds))?"
    r"( (\d+( \d+)?|a few|a) ?(ms|s|sec|seconds?|minutes?|hours?|moment)?)?|slow down|back off|"
    r"(and )?(authenticate|renew|refresh)( again| it| first)?|to continue)\b"
)
# None of these can speak of a result, of another step or of another service.
ORDINARY_WORDS = frozenset(
    """a an the this your you for of or in is to per than one please error errors exception mcp rpc
    tool client caller user value runtime api key token access bearer security provided session
    credentials message msg desc description detail details title reason status code type http
    input validation argument arguments arg param params parameter parameters field property
    format request requests calls required method operation action resource permission scope
    connection exceeded reached limit quota rate second minute hour day positive negative greater
    less zero empty null none number integer string boolean array object list valid positional
    retryable true false with named enoent eacces eexist open rename mkdir path file""".split()  # noqa: SIM905
)
INVALID_STATUS = re.compile(r"\D{0,60}\b(400|422)\b")
PARTLY_DONE = re.compile(
    r"\b(but|however|after|while|anyway|already|partial\w*|stored|saved|created|recorded|sent)\b"
)
# How the `requests` library ends a status line.
URL_ENDING = re.compile(r" for url: \S+$")


def _plain_words(error: str) -> str:
    """Return the error as lower-case words. Of JSON in it, the keys count as well as the values."""
    before, brace, rest = URL_ENDING.sub("", error.strip()).partition("{")
    parts = [before, brace, rest]
    if (tree := structured(brace + rest)) is not None:
        leaves = [(route, leaf) for route, leaf in nodes(tree) if not isinstance(leaf, dict | list)]
        parts = [before, *(f"{route[-1]} {leaf}" for route, leaf in leaves)]
    return " ".join(name_words(" ".join(parts)))


def is_standard_refusal(error: str, tool: Tool, arguments: Json) -> bool:
    """Return whether the error's whole text says that this call was refused."""
    if re.match(INPUT_VALIDATION.replace("{tool}", re.escape(tool.name)), error):
        return True
    if len(error) > LONGEST_REFUSAL:
        return False
    if any(name in error for name in arguments):
        error = OFFER.sub("must be", error.strip())
    text = SURROUNDINGS.sub(" ", _plain_words(error))
    if OPEN_STATUS.search(text) or not (REFUSAL.search(text) or REFUSAL_STATUS.search(text)):
        return False
    text = REFUSAL.sub(" ", text)
    # Only a whole name or value is an echo. Single words of a memo would excuse too much.
    echoes = [tool.name, *tool.properties, *arguments, *map(str, scalars(arguments))]
    for echo in sorted({" ".join(name_words(echo[:500])) for echo in echoes}, key=len)[::-1]:
        text = re.sub(rf"\b{re.escape(echo)}\b", " ", text) if echo else text
    # "customer C-1 not found" echoes customer_id.
    names = {key for route, _ in nodes(arguments) for key in route if isinstance(key, str)}
    nouns = {word for name in names for word in name_words(name)} - {"id"}
    return all(word.isdigit() or word in ORDINARY_WORDS | nouns for word in text.split())


def is_correction(error: str, tool: Tool, first: Json, repeat: Json) -> bool:
    """Return whether the repeat mends an optional argument that a 400 or 422 error named.

    "422: a charge has to name its currency" has too many words to be a standard refusal. A call
    that then adds `currency` is a corrected call, and not the same write again.
    """
    text = SURROUNDINGS.sub(" ", _plain_words(error))
    if not INVALID_STATUS.match(text) or OPEN_STATUS.search(text) or PARTLY_DONE.search(text):
        return False
    before, after = ({*values_of(tool, arguments)} for arguments in (first, repeat))
    changed = {value.name for value in before ^ after if value.role == "optional"}
    return any(f" {_plain_words(name)} " in f" {text} " for name in changed)
