builtin: true
about: Das Chemikalienlager eines Instituts.
system: Du führst das Lagerbuch. Reicht der Bestand für eine Entnahme nicht, buche nichts und nenne den Bestand in ml.
results: text
error: "Fehler: {message}"
missing: "Kein Eintrag zu {value}"
records:
  schrank: {nr: "S-##", raum: [Nordlabor, Südlabor, Praktikum, Technikum, Keller]}
  gebinde:
    barcode: "G######"
    stoff, cas: [[Aceton, 67-64-1], [Toluol, 108-88-3], [Isopropanol, 67-63-0], [Ethylacetat, 141-78-6], [Heptan, 142-82-5],
      [Acetonitril, 75-05-8], [Methanol, 67-56-1], [Cyclohexan, 110-82-7], [Glycerin, 56-81-5], [Pyridin, 110-86-1]]
    schrank: -> schrank
    bestand_ml: 150..1800 by 10
  bestellung: {nr: "B-####", gebinde: -> gebinde, flaschen: 1..6, _count: 3}
tools:
  gebinde_suchen: {list: gebinde, by: stoff?~ schrank?, doc: Sucht Gebinde nach Stoff oder Schranknummer.}
  datenblatt_lesen: {list: gebinde, by: name~stoff, show: stoff cas, doc: Stoffdaten ohne Lagerangaben.}
  schraenke_auflisten: {list: schrank, doc: Alle Schränke mit ihrem Raum.}
  entnahme_buchen:
    {update: gebinde, by: barcode, with: menge_ml-bestand_ml, reply: Entnahme gebucht., doc: Zieht eine Menge ab.,
     refuse: {new.bestand_ml < 0: Bestand reicht nicht.}}
  zugang_buchen: {update: gebinde, by: barcode, with: menge_ml+bestand_ml, reply: Zugang gebucht., doc: Bucht eine Menge hinzu.}
  umlagern: {update: gebinde, by: barcode, with: schrank, doc: Stellt ein Gebinde in einen anderen Schrank.}
  nachbestellen: {create: bestellung, with: barcode=gebinde flaschen, reply: "Bestellung {nr} angelegt.",
    doc: Bestellt Flaschen nach.}
tasks:
  bestand:
    pick: g = gebinde
    say: ["Wie viel ml {g.stoff} haben wir noch?", "bestand {g.stoff} in ml?"]
    do: gebinde_suchen(stoff=g.stoff)
    tell: g.bestand_ml
    reply: "Wir haben noch {g.bestand_ml} ml {g.stoff}."
    then: {say: Bestell bitte 2 Flaschen nach., do: "nachbestellen(barcode=g, flaschen=2)",
      reply: "Ich habe 2 Flaschen {g.stoff} nachbestellt."}
  entnahme:
    pick: g = gebinde; m = 200..1100 by 50
    say: ["Ich brauche {m} ml {g.stoff}, bitte ausbuchen.", "Fürs Praktikum {m} ml {g.stoff} abbuchen."]
    do: gebinde_suchen(stoff=g.stoff)
    cases:
      - {if: g.bestand_ml < m, refuse: true, tell: g.bestand_ml,
        reply: "Ich habe nichts ausgebucht: Es sind nur noch {g.bestand_ml} ml {g.stoff} da, das reicht nicht für {m} ml."}
      - {do: "entnahme_buchen(barcode=g, menge_ml=m)", reply: "Die Entnahme von {m} ml {g.stoff} ist gebucht."}
  zugang:
    pick: g = gebinde; m = 250..750 by 250
    say: ["Habe {g.barcode} mit {m} ml aufgefüllt. Bitte eintragen.", "zugang {m} ml auf {g.barcode}"]
    do: zugang_buchen(barcode=g, menge_ml=m)
    reply: "Der Zugang von {m} ml auf {g.barcode} ist eingetragen."
  raum:
    pick: g = gebinde
    say: ["In welchem Raum steht {g.stoff}?", "Ich finde {g.stoff} nicht. Welcher Raum?"]
    do: gebinde_suchen(stoff=g.stoff); schraenke_auflisten()
    tell: g.schrank.raum
    reply: "{g.stoff} steht im {g.schrank.raum}, in Schrank {g.schrank.nr}."
  raeumen:
    pick: a = schrank; b = schrank if nr != a.nr; gs = all gebinde where schrank = a
    say: ["Der Schrank im {a.raum} wird gewartet. Alles soll in den im {b.raum}.",
      "Bitte alle Gebinde aus dem {a.raum} in den Schrank im {b.raum} umlagern."]
    do: schraenke_auflisten(); gebinde_suchen(schrank=a); umlagern(barcode=gs, schrank=b)
    reply: "Alle Gebinde aus dem {a.raum} sind in den Schrank im {b.raum} umgelagert: {gs.barcode}."
  zwei:
    pick: a = gebinde; b = gebinde if barcode != a.barcode; m = 20..120 by 10
    say: ["Für die Synthese je {m} ml {a.stoff} und {b.stoff} ausbuchen.",
      "habe je {m} ml {a.stoff} und {b.stoff} entnommen, trag das ein"]
    do: gebinde_suchen(stoff=a.stoff); gebinde_suchen(stoff=b.stoff); entnahme_buchen(barcode=a, menge_ml=m);
      entnahme_buchen(barcode=b, menge_ml=m)
    reply: "Je {m} ml {a.stoff} und {b.stoff} sind ausgebucht."
  bestellen:
    pick: g = gebinde; n = 2..6
    say: ["Bitte {n} Flaschen zu {g.barcode} nachbestellen und mir die Bestellnummer geben.",
      "{g.barcode}: {n} Flaschen ordern. Bestellnummer?"]
    do: b = nachbestellen(barcode=g, flaschen=n)
    tell: b.nr
    reply: "Für {g.barcode} sind {n} Flaschen nachbestellt. Die Bestellnummer lautet {b.nr}."
