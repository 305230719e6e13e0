builtin: true
about: Urlaubsanträge und Urlaubskonten einer Personalabteilung.
system: |
  Du arbeitest in der Personalabteilung und antwortest auf Deutsch.
  Urlaub wird nur beantragt, wenn der Resturlaub reicht. Andernfalls legst du nichts an und nennst den Resturlaub.
results: text
error: "Fehler: {message}"
missing: "Kein Eintrag zu {value} gefunden."
records:
  mitarbeiter:
    personalnr: "P####"
    name: [Jana Krüger, Tobias Lehmann, Emre Aydin, Sabine Vogt, Lukas Brandt, Miriam Seidel, Piotr Nowak, Heike Sommer,
      Jonas Winkler,
      Carla Engel, Nils Hartmann, Aylin Demir, Frank Ebert, Greta Lorenz]
    abteilung: [Einkauf, Vertrieb, Lager, Versand]
    resturlaub_tage: [2, 24, 1, 18, 27, 2, 12, 21, 15, 1, 19, 23, 9, 26]
  antrag:
    nr: "UA-#####"
    personalnr: -> mitarbeiter
    beginn: ["2030-02-04", "2030-02-11", "2030-02-18", "2030-02-25", "2030-03-04", "2030-03-11", "2030-03-18", "2030-03-25"]
    arbeitstage: 2..5
    status: offen | offen | offen | offen | genehmigt | abgelehnt
    _if: arbeitstage <= personalnr.resturlaub_tage
    _count: 11
  krankmeldung: {nr: "KM-####", personalnr: -> mitarbeiter, ab: date -30..-10, tage: 1..4, _count: 3}
tools:
  mitarbeiter_suchen: {list: mitarbeiter, by: name?~ abteilung?, doc: Sucht Beschäftigte und zeigt ihren Resturlaub.}
  antraege_auflisten: {list: antrag, by: personalnr? status?, results: table, doc: Listet Urlaubsanträge auf.}
  antrag_stellen:
    {create: antrag, with: personalnr beginn arbeitstage, set: status = offen, reply: "Antrag {nr} wurde angelegt.",
     notes: {beginn: JJJJ-MM-TT}, doc: Legt einen Urlaubsantrag an.}
  antrag_entscheiden: {update: antrag, by: nr, with: entscheidung=status, reply: "{nr}: {status}", doc: Genehmigt oder lehnt ab.}
  tage_gutschreiben:
    {update: mitarbeiter, by: personalnr, with: tage+resturlaub_tage, reply: Gutschrift gebucht., doc: Erhöht den Resturlaub.}
  krank_melden: {create: krankmeldung, with: personalnr ab tage, reply: "Erfasst unter {nr}.", doc: Erfasst eine Krankmeldung.}
  anmeldung_erneuern: {renew: true, doc: Erneuert die abgelaufene Anmeldung.}
tasks:
  rest:
    pick: m = mitarbeiter; t = 3..5
    say: ["Wie viele Urlaubstage hat {m.name} noch?", "resturlaub von {m.name}?"]
    do: mitarbeiter_suchen(name=m.name)
    tell: m.resturlaub_tage
    reply: "Die Zahl der verbleibenden Urlaubstage von {m.name} liegt bei {m.resturlaub_tage}."
    then: {say: "Bitte {t} Tage fürs Dienstjubiläum gutschreiben.", do: "tage_gutschreiben(personalnr=m, tage=t)",
      reply: "Ich habe {m.name} {t} Urlaubstage fürs Dienstjubiläum gutgeschrieben."}
  ablehnen:
    pick: a = antrag if status = offen
    say: ["Antrag {a.nr} bitte ablehnen, da ist Inventur.", "{a.nr} ablehnen"]
    do: antrag_entscheiden(nr=a, entscheidung=abgelehnt)
    reply: "Antrag {a.nr} ist abgelehnt."
  gutschrift:
    pick: m = mitarbeiter; t = 2..5
    say: ["Personalnummer {m.personalnr} bekommt {t} Tage Sonderurlaub gutgeschrieben.",
      "{t} Tage Übertrag für {m.personalnr} buchen"]
    do: tage_gutschreiben(personalnr=m, tage=t)
    reply: "Für Personalnummer {m.personalnr} sind {t} Urlaubstage gutgeschrieben."
  beantragen:
    pick: m = mitarbeiter; t = 3..5; b = ['2030-05-06', '2030-06-17', '2030-07-08']
    say: ["{m.name} möchte ab {b} für {t} Arbeitstage frei. Stell bitte den Antrag.",
      "Bitte Urlaub für {m.name} beantragen: {t} Arbeitstage ab {b}."]
    do: mitarbeiter_suchen(name=m.name)
    cases:
      - if: m.resturlaub_tage < t
        refuse: true
        tell: m.resturlaub_tage
        reply: "Ich habe den Antrag nicht gestellt, weil der Resturlaub nicht reicht: {m.name} bräuchte {t} Tage, hat aber
          nur noch {m.resturlaub_tage}."
      - do: antrag_stellen(personalnr=m, beginn=b, arbeitstage=t)
        reply: "Der Urlaubsantrag für {m.name} ist gestellt: {t} Arbeitstage ab dem {b}."
  krank:
    pick: m = mitarbeiter; t = 2..5
    say: ["{m.name} hat angerufen und ist ab dem 2030-01-07 für {t} Tage krankgeschrieben.",
      "Krankmeldung erfassen: {m.name}, ab dem 2030-01-07, {t} Tage"]
    do: mitarbeiter_suchen(name=m.name); krank_melden(personalnr=m, ab='2030-01-07', tage=t)
    reply: "{m.name} ist ab dem 2030-01-07 für {t} Tage krankgemeldet."
  genehmigen:
    pick: a = antrag if status = offen
    say: ["Genehmige den Urlaub von {a.personalnr.name} über {a.arbeitstage} Arbeitstage.",
      "{a.personalnr.name} wartet auf die Zusage. Bitte den Antrag über {a.arbeitstage} Tage genehmigen."]
    do: mitarbeiter_suchen(name=a.personalnr.name); antraege_auflisten(personalnr=a.personalnr);
      antrag_entscheiden(nr=a, entscheidung=genehmigt)
    reply: "Ich habe den Antrag {a.nr} von {a.personalnr.name} über {a.arbeitstage} Arbeitstage genehmigt."
  abteilung:
    pick: x = [Einkauf, Vertrieb, Lager]; ms = all mitarbeiter where abteilung = x; t = 2..3
    say: ["Als Dank für den Wochenendeinsatz erhalten alle in der Abteilung {x} {t} Urlaubstage zusätzlich.",
      "Schreib jeder Person im {x} {t} Urlaubstage gut."]
    do: mitarbeiter_suchen(abteilung=x); tage_gutschreiben(personalnr=ms, tage=t)
    reply: "Alle in der Abteilung {x} haben je {t} Urlaubstage gutgeschrieben bekommen."
  zwei_krank:
    pick: a = mitarbeiter; b = mitarbeiter if personalnr != a; t = 2..3; u = 4..5
    say: ["Zwei Krankmeldungen ab dem 2030-01-07: {a.name} für {t} Tage, {b.name} für {u} Tage.",
      "Die Grippe geht um. {a.name} fällt ab dem 2030-01-07 {t} Tage aus, {b.name} {u} Tage. Bitte beide krankmelden."]
    do: mitarbeiter_suchen(name=a.name); mitarbeiter_suchen(name=b.name); krank_melden(personalnr=a, ab='2030-01-07', tage=t);
      krank_melden(personalnr=b, ab='2030-01-07', tage=u)
    reply: "Beide Krankmeldungen sind ab dem 2030-01-07 erfasst: {a.name} für {t} Tage, {b.name} für {u} Tage."
