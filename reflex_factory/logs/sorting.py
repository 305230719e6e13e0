"""Tells an error from a success by its text, and sorts it. These are English keyword rules."""

import ast
import re
from typing import Any

from reflex_factory.envs.results import structured
from reflex_factory.schemas.logged import Category
from reflex_factory.schemas.messages import Cue

LOOKED_AT = 600
_REASONS = (
    r"bad request|unauthori[sz]ed|payment required|forbidden|not found|method not allowed|"
    r"request timeout|conflict|gone|unprocessable|too many requests|internal server error|"
    r"not implemented|bad gateway|service (?:temporarily )?unavailable|gateway time-?out"
)
# An error announces itself at once. A page about errors, or a count of them, does not.
OPENING = re.compile(
    r"\W{0,4}(?:<tool_use_error>|tool_use_error>|(?:"
    r"(?:[\w.]+ ){0,2}(?:error|exception|failure)(?: -?\d+| \([^)]*\)| \[[^]]*\])?\]?\s?(?::|!|"
    r" - )(?!\s*(?:none|0|null|false)\b)|"
    r"(?-i:[\w.]*[a-zA-Z](?:Error|Exception|Disconnected|Timeout))(?::|\(|$)|error\]|error\W*$|"
    r"fatal:|"
    r"error (?:[a-z]+ing)(?<!handling)"
    r"(?<!tracking)(?<!monitoring)(?<!reporting)(?<!logging)\b[^\n]{0,120}:|"
    r"error (?:during|while|occurred|from|in call)\b|an? (?:\w+ )?error (?:has )?occurred|"
    r"traceback \(most recent|(?:failed|unable) to \w|could(?: not|n't) \w|"
    r"(?:[\w-]+ ){0,3}(?:request|call|tool|execution|operation|command|authentication|validation|"
    r"fetch) (?:has )?(?:failed|timed out)|"
    rf"(?:HTTP(?:/[\d.]+)? )?[45]\d\d(?: (?:{_REASONS})(?:\W*$|\s*[:.(\n-]| entity| for url)|: \D|"
    rf" (?:client|server) error)|HTTP [45]\d\d\b|"
    rf"(?:{_REASONS}|timed? ?out)(?:\W*$|[:.] )|(?:permission|access) denied|"
    rf"rate limit (?:exceeded|reached)|"
    r"connection (?:refused|reset|timed out|closed)|(?-i:E(?:NOENT|ACCES|CONN[A-Z]+|TIMEDOUT|"
    r"NOTFOUND))|"
    r"invalid (?:api key|token|argument|param|input|request|credentials)|missing required|"
    r"unknown tool"
    r"))",
    re.IGNORECASE,
)
ENVELOPE = re.compile(
    r"err|message|msg|detail|code|status|success|ok|type|title|reason|retry|hint|trace|request|"
    r"instance|documentation|timestamp|path|meta",
    re.IGNORECASE,
)
SUBJECT = re.compile(r"^(id|level|name|created_at)$")
FAILING_CODE = re.compile(
    r"[45]\d\d|-32\d\d\d|[A-Z_]*(NOT_FOUND|DENIED|INVALID|UNAVAILABLE|EXCEEDED|EXHAUSTED|"
    r"UNAUTHENTICATED|INTERNAL|ABORTED|ERROR)[A-Z_]*"
)
STATUS = re.compile(
    rf"(?:\b(?:http|status|code|error|exception)\w*\W{{0,5}}|^\W*|\()([45]\d\d)\b|"
    rf"\b([45]\d\d) (?:{_REASONS}|client error|server error)",
    re.IGNORECASE,
)
BY_STATUS: dict[int, Category] = {
    400: "invalid_input",
    401: "auth",
    402: "auth",
    403: "auth",
    404: "not_found",
    405: "invalid_input",
    408: "timeout",
    409: "domain",
    410: "not_found",
    413: "invalid_input",
    415: "invalid_input",
    422: "invalid_input",
    429: "rate_limit",
    500: "execution",
    501: "execution",
    502: "unavailable",
    503: "unavailable",
    504: "timeout",
    524: "timeout",
    529: "unavailable",
}
# The first that matches wins.
_KEYWORDS: dict[Category, str] = {
    "rate_limit": r"rate[ _-]?limit|too many "
    "(requests|calls)|throttl|quota|resource_exhausted|request rate",
    "timeout": r"timed? ?out|deadline|took too long",
    "auth": r"unauthori[sz]ed|unauthenticated|forbidden|authenticat|authorization|permission|"
    r"access (is )?denied|api[ _-]?key|credential|privilege|eacces|not logged in|(log|"
    r"sign) ?in (first|required)|"
    r"(invalid|missing|expired)[ _](access[ _])?token|(token|session)[ _](has |is )?(expired|"
    r"invalid)",
    "connection": r"econn|enotfound|eai_again|getaddrinfo|\bdns\b|connection|socket|broken.pipe|"
    r"disconnected|network|\beof\b|\bssl|fetch failed|name resolution",
    "domain": r"not enough|insufficient|sold out|out of stock|fully booked|already|not eligible|"
    r"ineligible|does not add up|not available (on|for|in|at) |no \w+ (left|available)|"
    r"cannot be (used|cancel|modif|chang|return|exchang|refund|book)|not (allowed|permitted) (to|"
    r"for|after)|"
    r"exceeds? (the )?(\w+ )?(limit|balance|budget)|declined|non-refundable|overdue|"
    r"should (be|match) (the|either)|is not (active|pending|delivered)|must be (active|suspended)",
    "unavailable": r"unavailable|overloaded|maintenance|bad gateway|no healthy upstream|"
    r"try again later|out of service|discontinued|decommissioned|server is (busy|down)",
    "not_found": r"not[ _]?found|no such|does(n't| not) exist|no longer exists|enoent|unknown tool|"
    r"could(n't| not) (find|be found)|retired|superseded",
    "invalid_input": r"invalid|validation|required|missing|malformed|must be|unexpected "
    "(keyword|argument)|"
    r"bad request|-3260[02]|unknown (param|argument|field)|not a valid|unsupported|syntax",
    "execution": r"internal|traceback|exception|crash|-32603|exit(ed with)? "
    "(code|status)|server.fault|"
    r"(type|value|key|index|attribute|runtime|zerodivision|reference)error|cannot read propert|"
    r"unexpected error",
}
KEYWORDS = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in _KEYWORDS.items()}
FOR_GOOD = re.compile(
    r"permanent|for good|indefinitely|discontinued|decommissioned|retired|removed|withdrawn|"
    r"\bgone\b|"
    r"end of life|not come back|dropped in|no longer (exists|offered|supported)|unknown tool|"
    r"\b410\b",
    re.IGNORECASE,
)
FORBIDDEN = re.compile(r"\b40[23]\b|forbidden|permission|denied|privilege|eacces", re.IGNORECASE)


def _tree(text: str) -> Any:
    """JSON, or a dict as Python prints it."""
    if text.startswith("{'") and len(text) < 20 * LOOKED_AT:
        try:
            return ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
    return structured(text)


def _is_error_object(fields: dict[Any, Any]) -> bool:
    named = {str(key).lower().replace("_", ""): value for key, value in fields.items()}
    if named.get("iserror") is True or any(named.get(key) is False for key in ("success", "ok")):
        return True
    filled = [str(key) for key, value in fields.items() if value not in (None, "", [], {})]
    data = [key for key in filled if not ENVELOPE.search(key)]
    # A record of a failed job, or a log line, is a successful read.
    nested = any(isinstance(fields.get(key), dict | list) for key in data)
    if nested or any(map(SUBJECT.match, filled)):
        return False
    said = named.get("error") or named.get("errors") or named.get("errormessage")
    if said and not (isinstance(said, int) and said is not True) and len(data) <= 3:
        return str(said).lower() not in ("none", "null", "false", "no", "0")
    status = str(named.get("status", "")).lower()
    codes = [str(named.get(key, "")) for key in ("status", "statuscode", "code", "httpstatus")]
    failing = any(map(FAILING_CODE.fullmatch, codes))
    if status == "error":
        return len(data) <= 2
    return not data and len(filled) > 1 and (failing or status in ("failed", "failure"))


def is_error(text: str, flagged: bool | None = None) -> bool:
    """Many servers report an error as a plain result, so only a raised flag settles it."""
    if flagged:
        return True
    text = text.strip()
    tree = _tree(text) if text[:1] in ("{", "[") else None
    if tree is not None:
        return isinstance(tree, dict) and _is_error_object(tree)
    return OPENING.match(text[:LOOKED_AT]) is not None


def category_of(text: str) -> Category:
    text = text.strip()
    # A traceback's cause is its last line.
    text = f"Traceback {text.splitlines()[-1]}" if text.startswith("Traceback") else text
    text = text[:LOOKED_AT]
    worded = next((name for name, words in KEYWORDS.items() if words.search(text)), None)
    status = STATUS.search(text)
    coded = BY_STATUS.get(int(status[1] or status[2])) if status else None
    vague = coded in ("invalid_input", "auth") and "privilege" not in text
    if vague and worded in ("domain", "rate_limit"):
        return worded
    if coded:
        return coded
    if re.search(r"validation ?error|invalid (argument|param|input)|-32602", text, re.IGNORECASE):
        return "invalid_input"
    return worded or "unknown"


def cue_in(text: str, category: Category) -> Cue:
    for_good = FOR_GOOD.search(text[:LOOKED_AT]) is not None
    cues: dict[Category, Cue] = {
        "unavailable": "permanent" if for_good else "not_run",
        "rate_limit": "not_run",
        "timeout": "outcome_unknown",
        "connection": "outcome_unknown",
        "execution": "outcome_unknown",
        "auth": "permanent" if for_good or FORBIDDEN.search(text[:LOOKED_AT]) else "expired",
        "not_found": "permanent" if for_good else "moved",
        "invalid_input": "rejected",
    }
    return cues.get(category, "refused")
