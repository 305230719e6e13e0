builtin: true
about: Read-only search of request logs and their traces.
system: Answer from the logs. Give exact values, not estimates.
results: table
error: "query failed: {message}"
missing: 0 hits for {value}
records:
  host: {hostname: "app-@##", rack: "R##-@", kernel: ["7.2.4", "7.2.9", "7.4.1"], _count: 14}
  event:
    request_id: "%%%%%%%%%%%%"
    span: "sp-%%%%%%%%"
    at: datetime -3..-1
    service: [login, basket, upload, billing]
    level, http_status, message: [[INFO, 200, request served], [ERROR, 504, upstream timed out], [WARN, 429, client throttled],
      [ERROR, 500, null pointer in handler], [INFO, 201, resource created], [ERROR, 503, circuit breaker open],
      [WARN, 413, body too large]]
    latency_ms: 18..9400
    bytes_out: 200..9000
    host: -> host
    user: email
    _count: 28
tools:
  logs_query:
    {list: event, by: service? level? user? text?~message offset?=@offset, page_size: 8, sort: -at,
     show: request_id at service level latency_ms, notes: {level: "INFO, WARN or ERROR"},
     doc: "Search log events, latest first. Rows are abridged."}
  logs_event: {get: event, by: request_id, results: json, doc: The full event of one request.}
  trace_lookup: {like: logs_event, by: trace=request_id, results: text,
    doc: Read a request from the tracing store. Trace ids are request ids.}
  logs_stats: {count: event, by: service? level? host?, sum: bytes_out, results: text,
    doc: Count events and total their bytes_out.}
  host_info: {get: host, by: hostname, doc: Inventory data for a host.}
tasks:
  explain:
    pick: e = event if level != INFO
    say: ["A customer quoted request {e}. What HTTP status did they get, and how many ms did it take?",
      "status code + latency for {e}"]
    do: logs_event(request_id=e)
    tell: e.http_status; e.latency_ms
    reply: "Request {e} returned HTTP {e.http_status} and took {e.latency_ms} ms."
    then: {say: "Which rack is the host that served it in?", do: host_info(hostname=e.host), tell: e.host.rack,
      reply: "It was served by {e.host}, which is in rack {e.host.rack}."}
  error_count:
    pick: s = [login, basket, upload, billing]
    say: ["How many error events has the {s} service logged?", "error count for the {s} service?"]
    do: c = logs_stats(service=s, level=ERROR)
    tell: c.count
    reply: "The error count for the {s} service is {c.count}."
  egress:
    pick: h = host
    say: ["How many bytes did {h} send in total?", "total bytes out for host {h}?"]
    do: c = logs_stats(host=h)
    tell: c.sum
    reply: "Host {h} sent {c.sum} bytes in total."
  complaint:
    pick: e = event if level = ERROR
    say: ["{e.user} says something failed for them. What's the request id, and the HTTP status?",
      "can you find {e.user}'s failed request? I need its id and status code"]
    do: logs_query(user=e.user); logs_event(request_id=e)
    tell: e.request_id; e.http_status
    reply: "The failed request from {e.user} is {e.request_id}, and it returned HTTP {e.http_status}."
  slowest:
    pick: s = [login, basket, upload, billing]; e = event where service = s highest latency_ms
    say: ["Which host served the slowest {s} request, and what kernel does it run?",
      "slowest request in {s}: hostname and its kernel version"]
    do: logs_query(service=s); logs_event(request_id=e); host_info(hostname=e.host)
    tell: e.host; e.host.kernel
    reply: "The slowest {s} request ({e.latency_ms} ms) was served by {e.host}, which runs kernel {e.host.kernel}."
  bad_hosts:
    pick: s = [login, basket, upload, billing]; es = all event where service = s and level = ERROR
    say: ["Which hosts served the {s} requests that logged an error?", "which hosts are behind the error events in {s}?"]
    do: logs_query(service=s, level=ERROR); logs_event(request_id=es)
    tell: es.host
    reply: "The {s} requests that logged an error, {es.request_id}, were served by {es.host} respectively."
  same_rack:
    pick: a = event if level = ERROR; b = event if level = ERROR and host != a.host
    say: ["Requests {a} and {b} both failed and I suspect a switch. Which rack was each served from?",
      "which racks served requests {a} and {b}?"]
    do: logs_event(request_id=a); logs_event(request_id=b); host_info(hostname=a.host); host_info(hostname=b.host)
    tell: a.host.rack; b.host.rack
    reply: "Request {a} was served from rack {a.host.rack}, and {b} from rack {b.host.rack}."
