"""What an error's text says: its category and its cue. These are English keyword rules."""

import re

from reflex_factory.schemas.logged import Category
from reflex_factory.schemas.messages import Cue

LOOKED_AT = 600
# The cues of errors that may end if the call is tried again.
OUTAGES: tuple[Cue, ...] = ("not_run", "outcome_unknown")
REASONS = (
    r"bad request|unauthori[sz]ed|payment required|forbidden|not found|method not allowed|"
    r"request timeout|conflict|gone|unprocessable|too many requests|internal server error|"
    r"not implemented|bad gateway|service (?:temporarily )?unavailable|gateway time-?out"
)
STATUS = re.compile(
    rf"(?:\b(?:http|status|code|error|exception)\w*\W{{0,5}}|^\W*|\(|<title>)([45]\d\d)\b|"
    rf"\b([45]\d\d) (?:{REASONS}|client error|server error)",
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
    r"access (is )?denied|api[ _-]?key|credential|privilege|_scope|eacces|not logged in|(log|"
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
    r"could(n't| not) (find|be found)|retired",
    "invalid_input": r"invalid|validation|required|missing|malformed|must be|unexpected "
    "(keyword|argument)|"
    r"bad request|-3260[02]|unknown (param|argument|field)|not a valid|unsupported|syntax",
    "execution": r"internal|traceback|exception|crash|-32603|exit code|"
    r"(type|value|key|index|attribute|runtime|zerodivision|reference)error|cannot read propert|"
    r"unexpected error",
}
KEYWORDS = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in _KEYWORDS.items()}
_CREDENTIAL = r"(token|session|credential|log.?in|jwt|signature|password|authori[sz]ation)"
_LAPSED = r"(expir|stale|lapsed|out of date|too old|no longer (valid|fresh)|refresh|renew|newer)"
_PASSING = (
    r"temporar|moment|shortly|try again|back in|right now|maintenance|"
    r"retry (after|in|with)|retryable\W+true"
)
# Words go before status codes, which services use loosely. The first that matches wins, and an open
# outcome goes before `not_run`, since a needless look costs less than a duplicated write.
_SIGNS: list[tuple[Cue, str]] = [
    (
        "permanent",
        r"(?<!moved )permanently|for good|will not (help|return|come back)|retryable\W+false|"
        r"billing|payment required|credit is|insufficient.quota|subscription|upgrade (to|your)|"
        r"(trial|licen[sc]e) (has )?expired|free tier",
    ),
    (
        "expired",
        rf"{_CREDENTIAL}.{{0,30}}{_LAPSED}|{_LAPSED}.{{0,20}}{_CREDENTIAL}|re-?authenticat|"
        r"(sign|log) ?(in again|back in)|(signed|logged) out|authenticate (again|once)|"
        r"(session|login) (timed? ?-?out|ended)|authentication ?(required|token)",
    ),
    (
        "not_run",
        r"rate.?limit|throttl|too.?many.?(\w+ )?(requests|calls|connections|queries|running)|"
        r"slow down|too (fast|quickly)|back.?off|(request|call) (rate|frequency)|cooldown|"
        r"(per|a|this)[ -](second|minute)|resets in|token bucket|"
        r"retry-after|\b420\b",
    ),
    (
        "permanent",
        rf"\A(?!.*({_PASSING})).*("
        r"disabled|not.?enabled|(turned|switched|shut) (\w+ ){0,2}off|shut down|closed down|"
        r"taken (down|out)|discontinued|decommissioned|deprovisioned|deactivated|retired|removed|"
        r"deprecat|obsolete|archived|uninstalled|not.?(implemented|installed|licensed)|"
        r"unimplemented|not.?supported|unsupported(operation|\W*$|\")|read-only|suspended|banned|"
        r"frozen|legal|policy|compliance|\bgone\b|\b(410|451|501)\b|any ?more|"
        r"no longer (exists|supported|served|operates|part|works)|service terminated|"
        r"(unknown|no( ?such)?)[ _]?(tool|method|command|action|operation|route\b(?! to)|endpoint|"
        r"procedure|handler|provider)|"
        r"(?<![a-z] )\b(tool|method|command|route|function)( \S+)? (not found|does not exist)|"
        r"invalidaction|cannot (get|post) /|(un|not )(available|offered) in (this|your|the))",
    ),
    (
        "outcome_unknown",
        r"timed?[ -]?out|deadline|too long|time limit|in time\b|no (reply|response|answer|ack)|"
        r"nothing came back|may (or may not )?have|unknown(transaction| error)|state unknown|"
        r"reset\b|rst_stream|\beof|broken.?pipe|h[au]ng up|disconnected|cut (off|short)|"
        r"(connection|socket|channel|network).{0,3}(closed|lost|dropped|aborted|interrupted)|"
        r"(lost|closed) (the )?(connection|contact)|reply lost|(empty|incomplete).?(re[aps])|"
        r"crash|panic|died|killed|halfway|midway|segmentation|out of memory|went wrong|"
        r"unexpected(ly| failure| error)|jsondecode|\b520\b",
    ),
    (
        "not_run",
        r"conn(ection )?refused|(failed to|could(n't| not)) connect|no route to|eai_again|"
        r"enotfound|name resolution|starting|not ready|warming|loading|overloaded|busy|saturated|"
        r"queue full|draining|database is locked|temporar|maintenance|deploying|outage|"
        r"currently unable|not (attempted|accepted|processed)|nothing was (executed|processed)|"
        r"in a moment",
    ),
    (
        "permanent",
        r"\b40[23]\b|forbid|permission|denied|privilege|eacces|eperm|noperm|scope|allowlist|"
        r"not (authori[sz]ed|accessible|permitted)|restricted to|may not|do not (retry|call)",
    ),
]
SIGNS = [(cue, re.compile(words, re.IGNORECASE | re.DOTALL)) for cue, words in _SIGNS]
BY_CATEGORY: dict[Category, Cue] = {
    "unavailable": "not_run",
    "rate_limit": "not_run",
    "timeout": "outcome_unknown",
    "connection": "outcome_unknown",
    "execution": "outcome_unknown",
    "auth": "expired",
    "not_found": "moved",
    "invalid_input": "rejected",
}


def gist(text: str) -> str:
    """Return the part of an error that is read: its start, or a traceback's last line."""
    text = text.strip()
    if text.startswith("Traceback"):
        text = f"Traceback {text.splitlines()[-1]}"
    return text[:LOOKED_AT]


def category_of(text: str) -> Category:
    """Return an error's category, from its status code and its keywords."""
    text = gist(text)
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


def worded_cue(text: str) -> Cue | None:
    text = gist(text)
    return next((cue for cue, words in SIGNS if words.search(text)), None)


def cue_in(text: str, category: Category) -> Cue:
    """Return what an error tells its reader. A business or unsorted error is `refused`."""
    return (worded_cue(text) or BY_CATEGORY[category]) if category in BY_CATEGORY else "refused"
