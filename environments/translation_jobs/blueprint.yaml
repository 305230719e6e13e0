builtin: true
about: Encargos, traductores y glosario de una agencia de traducción.
system: Coordinas los proyectos de una agencia de traducción. Responde en español.
wrap: datos
error: '{"correcto": false, "motivo": "{message}"}'
missing: "No existe ningún registro con {value}"
records:
  traductor:
    id: "tr-###"
    nombre: [Lucía Ferrer, Mateo Ibarra, Nuria Campos, Iker Salas, Paula Quintero, Andrés Roldán, Elena Mora, Hugo Pardo,
      Inés Vidal]
    idioma: [inglés, francés, alemán]
    tarifa_eur_palabra: [0.07, 0.08, 0.09, 0.1, 0.11, 0.12, 0.13, 0.14, 0.15]
  encargo:
    ref: "ENC-####"
    documento: [Manual del horno, Contrato de alquiler, Catálogo de vinos, Memoria anual, Guía del museo, Ficha de seguridad,
      Carta del restaurante, Póliza de viaje, Nota de prensa, Folleto del hotel, Estatutos sociales, Informe médico, Plan de obra]
    idioma: inglés | francés | alemán
    palabras: 600..9000 by 50
    plazo_dias: 3..15
    traductor: [null]
    _count: 10
  termino: {id: "g####", encargo: -> encargo, origen: [sede], nota: [Dejar sin traducir], _count: 2}
tools:
  buscarEncargos: {list: encargo, by: texto?~documento idioma? pagina?=@page, page_size: 5,
    doc: Busca encargos por título o idioma.}
  verEncargo: {get: encargo, by: ref, doc: Muestra un encargo.}
  hojaDeRuta: {like: verEncargo, by: referencia=ref, results: text, doc: Ficha imprimible de un encargo.}
  crearEncargo: {create: encargo, with: documento idioma palabras plazo_dias, doc: Da de alta una traducción desde el español.}
  listarTraductores: {list: traductor, by: nombre?~ idioma?, doc: Traductores con su idioma y su tarifa.}
  asignarEncargo: {update: encargo, by: ref, with: traductor_id=traductor, doc: Asigna un traductor.}
  ampliarPlazo: {update: encargo, by: ref, with: dias+plazo_dias, reply: Plazo ampliado., doc: Suma días al plazo.}
  anotarGlosario: {create: termino, with: ref=encargo termino=origen nota, show: id,
    doc: Añade una entrada al glosario del encargo.}
  renovarSesion: {renew: true, doc: Renueva la sesión caducada.}
tasks:
  palabras:
    pick: e = encargo
    say: ["¿Cuántas palabras tiene {e.ref}?", "Voy a facturar {e.ref}. Dime el número de palabras."]
    do: verEncargo(ref=e)
    tell: e.palabras
    reply: El encargo {e.ref} tiene {e.palabras} palabras.
  tarifa:
    pick: t = traductor
    say: ["¿A cuánto cobra la palabra {t.nombre}?", "tarifa por palabra de {t.nombre}, porfa"]
    do: listarTraductores(nombre=t.nombre)
    tell: t.tarifa_eur_palabra
    reply: "{t.nombre} cobra {t.tarifa_eur_palabra} € por palabra."
  alta:
    pick: n = new encargo
    say: ['Nuevo encargo: "{n.documento}", al {n.idioma}, {n.palabras} palabras,
      plazo de {n.plazo_dias} días. ¿Qué referencia tiene?',
      'Da de alta "{n.documento}" ({n.palabras} palabras) al {n.idioma}, a {n.plazo_dias} días, y pásame la referencia.']
    do: e = crearEncargo(documento=n.documento, idioma=n.idioma, palabras=n.palabras, plazo_dias=n.plazo_dias)
    tell: e.ref
    reply: He dado de alta "{n.documento}" al {n.idioma}, con {n.palabras} palabras y un plazo de {n.plazo_dias} días. Su
      referencia es {e.ref}.
  prorroga:
    pick: e = encargo; d = 2..6
    say: ['El cliente nos da {d} días más para "{e.documento}".', 'amplía {d} días el plazo de "{e.documento}"']
    do: buscarEncargos(texto=e.documento); ampliarPlazo(ref=e, dias=d)
    reply: El plazo de "{e.documento}" queda ampliado en {d} días.
    then:
      say: El cliente pide también una entrada en el glosario, "Grupo Alba", con la nota "No traducir".
      do: anotarGlosario(ref=e, termino='Grupo Alba', nota='No traducir')
      reply: Ya está "Grupo Alba" en el glosario de "{e.documento}", con la nota "No traducir".
  economico:
    pick: e = encargo; t = traductor where idioma = e.idioma lowest tarifa_eur_palabra
    say: ["Asigna {e.ref} a quien cobre menos en ese idioma y dime quién es.",
      "{e.ref} tiene poco margen: dáselo al más barato del idioma. ¿Quién es?"]
    do: verEncargo(ref=e); listarTraductores(idioma=e.idioma); asignarEncargo(ref=e, traductor_id=t)
    tell: t.nombre
    reply: "He asignado {e.ref} a {t.nombre}, que tiene la tarifa más baja en {e.idioma}: {t.tarifa_eur_palabra} € por
      palabra."
  otro_idioma:
    pick: e = encargo; t = traductor if idioma != e.idioma
    say: ['Quieren "{e.documento}" también en {t.idioma}. Crea otro encargo con igual título, palabras y plazo,
      y asígnalo a {t.nombre}.',
      'Duplica "{e.documento}" tal cual, pero al {t.idioma}, y que el nuevo lo lleve {t.nombre}.']
    do: buscarEncargos(texto=e.documento); listarTraductores(nombre=t.nombre);
      x = crearEncargo(documento=e.documento, idioma=t.idioma, palabras=e.palabras, plazo_dias=e.plazo_dias);
      asignarEncargo(ref=x.ref, traductor_id=t)
    reply: Ya está creado el encargo de "{e.documento}" al {t.idioma}, con las mismas palabras y el mismo plazo, y lo lleva
      {t.nombre}.
  baja:
    pick: i = [inglés, francés, alemán]; es = all encargo where idioma = i; d = 2..5
    say: ["La revisora de {i} está de baja. Suma {d} días a todos los encargos de ese idioma.",
      "{d} días más para cada encargo al {i}"]
    do: buscarEncargos(idioma=i); ampliarPlazo(ref=es, dias=d)
    reply: He sumado {d} días al plazo de todos los encargos al {i}.
