builtin: true
about: An internal certificate authority.
system: Internal CA front end. Each issuance is logged and counted against a weekly limit.
error: '{"type": "urn:ca:error:malformed", "detail": "{message}"}'
missing: no certificate with serial {value}
records:
  cert:
    serial: "%%:%%:%%:%%:%%"
    common_name: [git.corp.test, wiki.corp.test, ldap.corp.test, print.corp.test, hr.corp.test, mail.corp.test, chat.corp.test,
      ci.corp.test, vault.corp.test, erp.corp.test, nas.corp.test, sso.corp.test, bi.corp.test, fax.corp.test, door.corp.test,
      lab.corp.test, cam.corp.test]
    key_type: ec256 | ec256 | rsa2048 | rsa4096
    not_after: date 3..85
    server: [oak, elm, fir, yew, oak, elm, fir, yew, oak, elm, fir, yew]
    revoked_for: none | keyCompromise | superseded | cessationOfOperation
    _if: revoked_for = none
    _count: 12
tools:
  certs:
    {list: cert, by: cn?~common_name server?, show: serial common_name not_after server, where: revoked_for = none, lag: true,
     doc: Search unrevoked certificates. The index trails issuance; search again if a new one is absent.}
  inspect: {get: cert, by: serial, results: text, doc: Decode one certificate.}
  issue:
    {create: cert, with: csr.cn=common_name csr.key_type=key_type server not_after, set: revoked_for = none,
     show: serial common_name,
     doc: Sign a certificate and deliver it to a server.}
  acme_order: {like: issue, with: identifier=common_name key=key_type host=server expires=not_after, doc: Issue by ACME instead.}
  revoke: {update: cert, by: serial, with: reason=revoked_for, reply: "{serial} added to the CRL", doc: Revoke a certificate.}
tasks:
  whose:
    pick: c = cert
    say: ["Which hostname is certificate {c} for, and which server has it?", "CN and server of {c}?"]
    do: inspect(serial=c)
    tell: c.common_name; c.server
    reply: That certificate is for {c.common_name}, on server {c.server}.
  new:
    pick: n = new cert; d = date 60..90
    say: ["Issue a certificate for {n.common_name} to server {n.server}: {n.key_type}, valid until {d}. What's the serial?",
      "need a cert, cn {n.common_name}, key {n.key_type}, on {n.server}, expiring {d}. send the serial"]
    do: c = issue(csr.cn=n.common_name, csr.key_type=n.key_type, server=n.server, not_after=d)
    tell: c.serial
    reply: I issued an {n.key_type} certificate for {n.common_name} to server {n.server}, valid until {d}. Its serial is
      {c.serial}.
  leaked:
    pick: c = cert
    say: ["The private key of {c} was leaked. Revoke it.", "revoke {c}, key compromised"]
    do: revoke(serial=c, reason=keyCompromise)
    reply: Certificate {c.serial} is revoked for key compromise.
  retired:
    pick: c = cert
    say: ["We shut down {c.common_name} for good. Revoke its certificate.",
      "revoke the cert of {c.common_name}, that service has been retired"]
    do: certs(cn=c.common_name); revoke(serial=c, reason=cessationOfOperation)
    reply: I revoked the certificate of {c.common_name} ({c.serial}) for cessation of operation.
  next_to_expire:
    pick: s = [oak, elm, fir, yew]; c = cert where server = s lowest not_after
    say: ["Which site's certificate expires first on {s}?", "CN of the next cert to run out on server {s}"]
    do: certs(server=s)
    tell: c.common_name
    reply: The first to expire on {s} is {c.common_name}, on {c.not_after}.
    then: {say: "What key type does it use?", do: inspect(serial=c), tell: c.key_type, reply: "It uses an {c.key_type} key."}
  reissue:
    pick: c = cert; d = date 90..120
    say: ["Reissue {c.common_name} until {d}, same key type and server, and revoke the old one as superseded. What's the new
      serial?",
      "Replace the certificate of {c.common_name} like for like, but ending {d}. Revoke the old as superseded; I need the new
      serial."]
    do: certs(cn=c.common_name); inspect(serial=c);
      n = issue(csr.cn=c.common_name, csr.key_type=c.key_type, server=c.server, not_after=d); revoke(serial=c, reason=superseded)
    tell: n.serial
    reply: "{c.common_name} is reissued until {d} with the same key type and server, and the new serial is {n.serial}. I
      revoked the old certificate as superseded."
  standby:
    pick: c = cert; s = [ash, birch, larch]
    say: ["{s} will be a standby for {c.common_name}. Issue it a certificate with the same name, key type and expiry as {c}.",
      "issue a twin of {c} (same cn, key type, end date) to server {s}"]
    do: inspect(serial=c); issue(csr.cn=c.common_name, csr.key_type=c.key_type, server=s, not_after=c.not_after)
    reply: Server {s} now has its own certificate for {c.common_name}, with an {c.key_type} key and valid until
      {c.not_after}.
  stolen_disk:
    pick: s = [oak, elm, fir, yew]; cs = all cert where server = s
    say: ["A disk from {s} went missing, so treat its keys as compromised. Revoke every certificate on it.",
      "key compromise on server {s}: revoke all its certs"]
    do: certs(server=s); revoke(serial=cs, reason=keyCompromise)
    reply: "Every certificate on {s} is now revoked for key compromise: {cs.common_name}."
