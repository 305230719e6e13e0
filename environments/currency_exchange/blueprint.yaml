builtin: true
about: Wechselstube mit Kursen, Bargeldbestand und Vorbestellungen.
system: Du hilfst am Schalter einer Wechselstube. Vorbestellungen nur für Kunden, deren Ausweis geprüft ist. Antworte knapp.
results: text
error: "Fehler: {message}"
missing: "Kein Eintrag für {value}"
records:
  sorte:
    code, name, kurs_je_eur: [[USD, US-Dollar, 1.09], [GBP, Pfund Sterling, 0.86], [CHF, Schweizer Franken, 0.95],
      [CAD, Kanadische Dollar, 1.47], [AUD, Australische Dollar, 1.63], [PLN, Polnische Złoty, 4.31],
        [DKK, Dänische Kronen, 7.46]]
    bestand: 8000..30000 by 100
  kunde:
    nr: 40000..49999
    name: [Jutta Brandt, Emre Yildiz, Holger Seifert, Anja Kowalski, Lutz Pfeiffer, Miriam Roth, Tobias Engel, Sabine Krüger,
      Nils Hartung, Petra Vogel, Armin Scholz, Greta Lindner]
    ausweis: [geprüft, geprüft, abgelaufen]
  bestellung:
    {id: "VB-#####", kunde: -> kunde, sorte: -> sorte, betrag: 200..1500 by 50, filiale: Altstadt | Bahnhof | Flughafen,
     _if: kunde.ausweis = geprüft, _count: 9}
tools:
  kurstafel: {list: sorte, show: code name kurs_je_eur, results: table, doc: Alle Verkaufskurse des Tages.}
  bestand_abfragen: {get: sorte, by: code, show: code bestand, doc: Bargeldbestand im Tresor (ISO-Code).}
  lieferung_buchen: {update: sorte, by: code, with: betrag+bestand, reply: Lieferung gebucht., doc: Erhöht den Tresorbestand.}
  kunde_suchen: {list: kunde, by: name~, doc: Kunden nach Namen suchen.}
  bestellungen_zeigen: {list: bestellung, by: kundennr=kunde, doc: Vorbestellungen eines Kunden.}
  vorbestellen:
    {create: bestellung, with: kundennr=kunde code=sorte betrag filiale, reply: "Vorbestellung {id} angelegt.",
     notes: {betrag: In Fremdwährung}, doc: Bargeld zur Abholung vorbestellen.}
  filiale_aendern: {update: bestellung, by: id, with: filiale, doc: Abholort ändern.}
  stornieren: {delete: bestellung, by: id, reply: "{id} storniert.", doc: Vorbestellung stornieren.}
tasks:
  kurs:
    pick: s = sorte
    say: ["Wie viel {s.code} gibt es heute für einen Euro?", "wie steht {s.code} heute?"]
    do: kurstafel()
    tell: s.kurs_je_eur
    reply: Für einen Euro gibt es heute {s.kurs_je_eur} {s.code}.
  lieferung:
    pick: s = sorte; b = 1000..9000 by 500
    say: ["Der Werttransport hat {b} {s.code} gebracht. Bitte einbuchen.", "Tresorzugang: {b} {s.code}"]
    do: lieferung_buchen(code=s, betrag=b)
    reply: Die Lieferung über {b} {s.code} ist eingebucht.
    then: {say: "Wie hoch ist der Bestand jetzt?", do: bestand_abfragen(code=s), tell: s.bestand,
      reply: "Im Tresor liegen jetzt {s.bestand} {s.code}."}
  storno:
    pick: b = bestellung
    say: ["Bitte {b.id} stornieren, die Reise fällt aus.", "{b.id} wird nicht abgeholt, kann weg."]
    do: stornieren(id=b)
    reply: Vorbestellung {b.id} ist storniert.
  bestellen:
    pick: k = kunde; s = sorte; n = new bestellung
    say: ["{k.name} möchte {n.betrag} {s.code} vorbestellen, Filiale {n.filiale}. Wie lautet die Bestellnummer?",
      "Für {k.name} bitte {n.betrag} {s.code} bestellen, Abholung {n.filiale}. Ich brauche die Bestellnummer für den
      Abholschein."]
    do: kunde_suchen(name=k.name)
    cases:
      - {if: k.ausweis = abgelaufen, refuse: true,
         reply: "Ich habe nichts vorbestellt: Der Ausweis von {k.name} ist abgelaufen, und Vorbestellungen gehen nur mit
           geprüftem Ausweis."}
      - {do: "b = vorbestellen(kundennr=k, code=s, betrag=n.betrag, filiale=n.filiale)", tell: b.id,
         reply: "Für {k.name} sind {n.betrag} {s.code} vorbestellt, Abholung in der Filiale {n.filiale}. Die Bestellnummer
           lautet {b.id}."}
  umleiten:
    pick: k = kunde; b = bestellung where kunde = k if filiale != Flughafen
    say: ["{k.name} holt das Geld lieber am Flughafen ab.", "Vorbestellung von {k.name} bitte auf Filiale Flughafen umstellen."]
    do: kunde_suchen(name=k.name); bestellungen_zeigen(kundennr=k); filiale_aendern(id=b, filiale=Flughafen)
    reply: Die Vorbestellung {b.id} von {k.name} ist auf die Filiale Flughafen umgestellt.
  mitreisend:
    pick: k = kunde; b = bestellung where kunde = k; m = kunde if ausweis = geprüft and nr != k
    say: ["{m.name} reist mit {k.name} und will genau dieselbe Vorbestellung. Leg sie bitte an.",
      "Bestell für {m.name} dasselbe wie für {k.name}: Währung, Betrag und Filiale gleich."]
    do: kunde_suchen(name=k.name); kunde_suchen(name=m.name); bestellungen_zeigen(kundennr=k);
      vorbestellen(kundennr=m, code=b.sorte, betrag=b.betrag, filiale=b.filiale)
    reply: "Ich habe für {m.name} dasselbe wie für {k.name} vorbestellt: {b.betrag} {b.sorte}, Filiale {b.filiale}."
  rundreise:
    pick: k = kunde if ausweis = geprüft; a = sorte; c = sorte if code != a; x = 300..900 by 100; y = 250..750 by 100
    say: ["{k.name} braucht {x} {a.code} und {y} {c.code}, beides zum Bahnhof.",
      "Zwei Vorbestellungen für {k.name}, Filiale Bahnhof: {x} {a.code} sowie {y} {c.code}."]
    do: kunde_suchen(name=k.name); vorbestellen(kundennr=k, code=a, betrag=x, filiale=Bahnhof);
      vorbestellen(kundennr=k, code=c, betrag=y, filiale=Bahnhof)
    reply: "Beides ist für {k.name} vorbestellt: {x} {a.code} und {y} {c.code}, Abholung in der Filiale Bahnhof."
  paar:
    pick: k = kunde if ausweis = geprüft; m = kunde if ausweis = geprüft and nr != k; s = sorte; x = 300..900 by 100; y = 250..750
      by 100
    say: ["{k.name} und {m.name} fliegen zusammen. Bitte {x} bzw. {y} {s.code} vorbestellen, Abholung am Flughafen.",
      "Zur Filiale Flughafen: {x} {s.code} für {k.name} und {y} {s.code} für {m.name} vorbestellen."]
    do: kunde_suchen(name=k.name); kunde_suchen(name=m.name); vorbestellen(kundennr=k, code=s, betrag=x, filiale=Flughafen);
      vorbestellen(kundennr=m, code=s, betrag=y, filiale=Flughafen)
    reply: Zur Abholung am Flughafen sind {x} {s.code} für {k.name} und {y} {s.code} für {m.name} vorbestellt.
