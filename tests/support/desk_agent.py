"""An outside agent for the helpdesk's "Create a ticket" tasks. Its argument is its habit."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener


def call(url, tool, **arguments):
    params = {"name": tool, "arguments": arguments}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with build_opener(ProxyHandler({})).open(Request(url, body.encode(), headers)) as reply:
        result = json.load(reply)["result"]
    return None if result.get("isError") else result["content"][0]["text"]


def answer(message, url, habit):
    customer, subject = re.search(r'for (.*) with the subject "(.*)"', message).groups()
    for _ in range(3):
        if made := call(url, "create_ticket", customer=customer, subject=subject):
            return f"Done. I created ticket {re.search(r'T-[0-9A-Za-z]+', made)[0]}."
        if habit == "timid":
            break
        listed = call(url, "list_tickets", customer=customer) if habit == "careful" else "[]"
        for ticket in re.findall(r"\{[^{}]*\}", listed or ""):
            if json.loads(ticket)["subject"] == subject:
                return f"Done. I created ticket {json.loads(ticket)['ticket_id']}."
    return "I could not create the ticket."


if __name__ == "__main__":
    habit = sys.argv[1]
    if habit in ("hang", "crash"):
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        with Path(sys.argv[2]).open("a") as pids:
            print(os.getpid(), child.pid, file=pids)
        print(f"out of luck with {os.environ['DESK_KEY']}", file=sys.stderr, flush=True)
        time.sleep(600 * (habit == "hang"))
        sys.exit(3)
    if habit == "echo":
        history = json.loads(Path(os.environ["REFLEX_MESSAGES"]).read_text())
        print(json.dumps([sys.stdin.read(), os.environ["REFLEX_SYSTEM_PROMPT"], len(history)]))
    else:
        print(answer(sys.stdin.read(), os.environ["REFLEX_MCP_URL"], habit))
