builtin: true
about: Le cahier de réservations d'un bistrot, pour le service du soir.
system: Tu tiens le cahier de réservations du bistrot. Pas de table de plus de 8 couverts, sauf privatisation par la patronne.
results: text
error: "Impossible : {message}"
missing: "Aucune trace de {value}"
records:
  resa:
    numero: "R###"
    nom: [Mme Lefèvre, M. Garnier, Mme Benali, M. Rousseau, Mme Perrin, M. Nguyen, Mme Chevalier, M. Diop, Mme Marchand, M. Colin,
      Mme Faure, M. Teixeira, Mme Aubert, M. Lemoine, Mme Royer, M. Picard, Mme Vidal, M. Hamon, Mme Carré, M. Besson]
    soir: mardi | mercredi | jeudi | vendredi | samedi
    service: premier | second
    couverts: 2..6
    telephone: "06 ## ## ## ##"
    _count: 13
  consigne: {id: 100..999, resa: -> resa, texte: [Habitués, Près de la fenêtre], _count: 2}
tools:
  chercher: {list: resa, by: nom?~nom soir?, doc: "Réservations de la semaine, par nom ou par soir."}
  reserver:
    {create: resa, with: nom soir service couverts telephone, reply: "C'est noté : {numero}", doc: Inscrire une réservation.}
  modifier: {update: resa, by: numero, with: soir? service? couverts?, doc: Modifier une réservation.}
  annuler: {delete: resa, by: numero, reply: "{numero} rayée.", doc: Annuler une réservation.}
  ajouter_consigne:
    {create: consigne, with: numero=resa texte, reply: Consigne transmise., doc: Transmettre une consigne à la salle.}
tasks:
  telephone:
    pick: r = resa
    say: ["Tu as le téléphone de {r.nom} ?", "je dois rappeler {r.nom}, c'est quoi son numéro de portable"]
    do: chercher(nom=r.nom)
    tell: r.telephone
    reply: "Tu peux joindre {r.nom} au {r.telephone}."
  nouvelle:
    pick: n = new resa
    say: ['Réserve au nom de {n.nom} : {n.soir}, {n.service} service, {n.couverts} couverts, tél. {n.telephone}.',
      '{n.nom} ({n.telephone}) voudrait une table de {n.couverts} pour {n.soir}, au {n.service} service. Tu l''inscris ?']
    do: reserver(nom=n.nom, soir=n.soir, service=n.service, couverts=n.couverts, telephone=n.telephone)
    reply: "C'est réservé pour {n.nom} ({n.telephone}) : {n.couverts} couverts {n.soir}, au {n.service} service."
  rayer:
    pick: r = resa
    say: ["Annule la {r.numero}, ils sont malades.", "{r.numero} ne viendra pas, tu peux rayer."]
    do: annuler(numero=r)
    reply: "J'ai annulé la réservation {r.numero}."
  agrandir:
    pick: r = resa; c = 7..8
    say: ["La table de {r.nom} passe à {c} couverts.", "{r.nom} demande {c} couverts finalement, tu peux modifier ?"]
    do: chercher(nom=r.nom); modifier(numero=r, couverts=c)
    reply: "C'est modifié, la table de {r.nom} est maintenant de {c} couverts."
  consigne:
    pick: r = resa; t = [Bougie sur le dessert, Prévoir une chaise haute, Allergie aux crustacés, Accès en fauteuil]
    say: ['Pour la table de {r.nom}, transmets : "{t}".', 'Consigne "{t}" sur la résa de {r.nom}, merci.']
    do: chercher(nom=r.nom); ajouter_consigne(numero=r, texte=t)
    reply: 'La consigne "{t}" est transmise à la salle pour la table de {r.nom}.'
  amis:
    pick: r = resa; n = new resa
    say: ['Inscris {n.nom} ({n.telephone}), {n.couverts} couverts, même soir et même service que {r.nom}. Quel numéro de résa
      ?',
      'Table de {n.couverts} pour {n.nom}, tél. {n.telephone}, en même temps que {r.nom}. Donne-moi le numéro de réservation.']
    do: chercher(nom=r.nom); x = reserver(nom=n.nom, soir=r.soir, service=r.service, couverts=n.couverts, telephone=n.telephone)
    tell: x.numero
    reply: "J'ai inscrit {n.nom} pour {n.couverts} couverts {r.soir} au {r.service} service, comme {r.nom}. Le numéro de
      réservation est {x.numero}."
  repondeur:
    pick: a = resa; b = resa if numero != a and soir != samedi
    say: ["Deux messages sur le répondeur : {a.nom} annule, et {b.nom} décale à samedi, même service.",
      "Raye {a.nom} et passe {b.nom} à samedi sans changer le reste."]
    do: chercher(nom=a.nom); chercher(nom=b.nom); annuler(numero=a); modifier(numero=b, soir=samedi)
    reply: "La réservation de {a.nom} est annulée, et celle de {b.nom} passe à samedi, toujours au {b.service} service."
  complet:
    pick: r = resa if couverts > 3; c = 5..6
    say: ["{r.nom} vient avec {c} personnes de plus, à la même table. Tu modifies ?",
      "Ajoute {c} couverts à la table de {r.nom}."]
    do: chercher(nom=r.nom)
    cases:
      - {if: r.couverts > 3, refuse: true,
         reply: "Je n'ai rien modifié : la table de {r.nom} compte déjà {r.couverts} couverts, et {c} de plus dépasseraient
           la limite de 8. Au-delà, il faut une privatisation par la patronne."}
  echange:
    pick: a = resa if service = premier; b = resa if service = second and soir = a.soir
    say: ["{a.nom} et {b.nom} sont d'accord pour échanger leurs services. Tu fais le changement ?",
      "Passe {a.nom} au second service et {b.nom} au premier."]
    do: chercher(nom=a.nom); chercher(nom=b.nom); modifier(numero=a, service=second); modifier(numero=b, service=premier)
    reply: "L'échange est fait pour {a.soir} : {a.nom} passe au second service et {b.nom} au premier."
