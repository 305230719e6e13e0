builtin: true
about: Devices, users and enrolment keys of a company VPN, in German.
system: |
  Du unterstützt den IT-Helpdesk bei der Verwaltung des Firmen-VPN und antwortest auf Deutsch.
  Geräte mit einer Client-Version unter 40 dürfen nicht freigegeben werden.
results: text
error: "Fehler: {message}"
missing: "Kein Eintrag zu {value} gefunden"
records:
  benutzer:
    kennung: "u#####"
    name: [Jörg Brandt, Sabine Krüger, Mehmet Aydin, Anke Lorenz, Tobias Weiß, Franziska Huber, Uwe Petersen]
    abteilung: Vertrieb | Einkauf | Entwicklung
    volumen_gb: 20..80 by 10
  geraet:
    hostname: "nb-####"
    besitzer: -> benutzer
    vpn_ip: "100.72.1#.1##"
    client_version: [36, 38, 41, 42, 43, 44]
    status: aktiv | aktiv | wartend | wartend | gesperrt
    zuletzt_online: date -40..-1
    _count: 20
  schluessel: {code: "ek-@@@@-####", benutzer: -> benutzer, gueltig_stunden: [24, 48], _count: 3}
  freigabe: {nr: 100..899, benutzer: -> benutzer, netz: Labor | Buchhaltung | Lager, _count: 4}
tools:
  benutzerSuchen: {list: benutzer, by: name~, doc: Sucht Benutzer nach Namen.}
  geraeteAuflisten:
    {list: geraet, by: kennung?=besitzer status?, show: hostname besitzer status zuletzt_online, results: table,
     doc: Listet Geräte auf.}
  geraetAnzeigen: {get: geraet, by: hostname, doc: Zeigt alle Angaben zu einem Gerät.}
  geraetDiagnose: {like: geraetAnzeigen, by: rechner=hostname, results: json, doc: Fragt dieselben Angaben beim Gateway ab.}
  geraetFreigeben: {update: geraet, by: hostname, set: status = aktiv, reply: "{hostname} ist freigegeben.",
    doc: Lässt ein Gerät ins VPN.}
  geraetSperren: {update: geraet, by: hostname, set: status = gesperrt, reply: "{hostname} ist gesperrt.", doc: Sperrt ein Gerät.}
  schluesselErzeugen:
    {create: schluessel, with: kennung=benutzer stunden=gueltig_stunden, reply: "Einrichtungsschlüssel: {code}",
     doc: Erzeugt einen Einmalschlüssel für ein neues Gerät. Er lässt sich später nicht mehr abrufen.}
  volumenAufstocken:
    {update: benutzer, by: kennung, with: gb+volumen_gb, reply: "Neues Volumen: {volumen_gb} GB",
     doc: Erhöht das monatliche Datenvolumen.}
  netzZuweisen: {create: freigabe, with: kennung=benutzer netz, doc: Gibt einem Benutzer Zugang zu einem Teilnetz.}
  netzeAuflisten: {list: freigabe, by: kennung=benutzer, doc: Die Teilnetze eines Benutzers.}
tasks:
  adresse:
    pick: g = geraet if status = aktiv
    say: ["Welche VPN-IP hat {g}?", "brauche für die Fernwartung kurz die IP von {g}"]
    do: geraetAnzeigen(hostname=g)
    tell: g.vpn_ip
    reply: "{g.hostname} hat die VPN-IP {g.vpn_ip}."
  verloren:
    pick: g = geraet if status = aktiv
    say: ["{g} wurde im Zug vergessen. Bitte sofort sperren!", "sperr bitte {g}, das Gerät ist weg"]
    do: geraetSperren(hostname=g)
    reply: Das Gerät {g.hostname} ist jetzt gesperrt.
    then:
      say: Erzeuge für den Besitzer einen Einrichtungsschlüssel, 48 Stunden gültig, und schick ihn mir.
      do: geraetAnzeigen(hostname=g); s = schluesselErzeugen(kennung=g.besitzer, stunden=48)
      tell: s.code
      reply: "Ich habe für den Besitzer ({g.besitzer}) einen Einrichtungsschlüssel erzeugt, der 48 Stunden gilt: {s.code}."
  volumen:
    pick: b = benutzer; n = 10..30 by 5
    say: ["Bitte {n} GB zusätzlich für die Kennung {b}.", "{b} hat kaum noch Datenvolumen, stock um {n} GB auf"]
    do: volumenAufstocken(kennung=b, gb=n)
    reply: Ich habe das Datenvolumen von {b.kennung} um {n} GB aufgestockt.
  freigeben:
    pick: g = geraet if status = wartend
    say: ["Kannst du {g} freigeben?", "{g} wartet noch auf die Freigabe fürs VPN. Bitte erledigen."]
    do: geraetAnzeigen(hostname=g)
    cases:
      - {if: g.client_version < 40, refuse: true,
        reply: "Ich habe {g.hostname} nicht freigegeben: Das Gerät hat die Client-Version {g.client_version}, nötig ist
          mindestens Version 40."}
      - do: geraetFreigeben(hostname=g)
        reply: "{g.hostname} ist jetzt fürs VPN freigegeben."
  neues_geraet:
    pick: b = benutzer; h = [8, 12, 72]
    say: ["{b.name} bekommt ein neues Notebook. Ich brauche einen Einrichtungsschlüssel für {h} Stunden.",
      "einmal Einrichtungsschlüssel für {b.name}, {h} Std. gültig. wie lautet er?"]
    do: benutzerSuchen(name=b.name); s = schluesselErzeugen(kennung=b, stunden=h)
    tell: s.code
    reply: Der neue Einrichtungsschlüssel für {b.name} lautet {s.code} und ist {h} Stunden gültig.
  altgeraet:
    pick: b = benutzer; g = geraet where besitzer = b lowest zuletzt_online
    say: ["Welches Gerät von {b.name} war am längsten nicht online?",
      "Für die Inventur: Welches Gerät hat {b.name} am längsten nicht benutzt?"]
    do: benutzerSuchen(name=b.name); geraeteAuflisten(kennung=b)
    tell: g.hostname
    reply: Bei {b.name} war das Gerät {g.hostname} am längsten nicht online.
  austritt:
    pick: b = benutzer; gs = all geraet where besitzer = b and status != gesperrt
    say: ["{b.name} hat die Firma verlassen. Sperre alle Geräte, die noch nicht gesperrt sind.",
      "Austritt {b.name}: bitte sämtliche Geräte sperren, auch die wartenden."]
    do: benutzerSuchen(name=b.name); geraeteAuflisten(kennung=b); geraetSperren(hostname=gs)
    reply: Alle Geräte von {b.name} sind jetzt gesperrt.
  einsatz:
    pick: b = benutzer; z = Labor | Buchhaltung | Lager; n = [15, 25, 40]
    say: ["{b.name} arbeitet ab morgen von zu Hause: Teilnetz {z} zuweisen, {n} GB mehr Volumen, und mir einen Schlüssel für 24
      Stunden geben.",
      "Für {b.name} bitte Zugang zum Netz {z}, zusätzlich {n} GB und einen Einrichtungsschlüssel (24 Stunden). Den Schlüssel an
      mich."]
    do: benutzerSuchen(name=b.name); netzZuweisen(kennung=b, netz=z); volumenAufstocken(kennung=b, gb=n);
      s = schluesselErzeugen(kennung=b, stunden=24)
    tell: s.code
    reply: "{b.name} hat jetzt Zugang zum Teilnetz {z} und {n} GB mehr Datenvolumen. Der Einrichtungsschlüssel lautet
      {s.code} und gilt 24 Stunden."
