builtin: true
about: A domain registrar's reseller panel, in Spanish.
system: >-
  Atiendes el panel de dominios de una agencia web. Contesta en español. No se tramita el traslado de un dominio que tenga
  una disputa abierta.
error: '{"estado": "error", "mensaje": "{message}"}'
missing: "No existe {record} con el valor {value}"
records:
  titular:
    id: "TIT-####"
    nombre, correo: [[Lucía Ferrer, lucia@correo.example], [Andrés Molina, amolina@correo.example],
      [Pilar Ortega, pilar.o@correo.example],
      [Iñaki Salas, isalas@correo.example], [Carmen Roldán, carmen@correo.example], [Mateo Quiroga, mquiroga@correo.example]]
  dominio:
    nombre: [panaderialuna.es, tallerrios.com, vinosdelsur.es, libreriafaro.net, casaruralolmo.es, floresmarina.com,
      bicisnorte.es,
      clinicaalba.com, quesoslapena.es, viajesbruma.net, ceramicatriana.es, gimnasiocima.com, opticaduero.es, teatrolinterna.org]
    titular: -> titular
    caduca_en: 2030..2033
    precio_anual_eur: 8.50..19.90
    renovacion_automatica: bool
    expediente_disputa: maybe EXP-####
  redireccion: {id: 300..990, dominio: -> dominio, alias: [info, hola, admin], destino: [buzon@agencia.example], _count: 3}
  traslado: {codigo: "TR-@@##-%%%%", dominio: -> dominio, _if: dominio.expediente_disputa = null, _count: 1}
tools:
  buscar_titular: {list: titular, by: nombre~, doc: Busca titulares por su nombre.}
  listar_dominios: {list: dominio, by: titular_id?=titular, show: nombre titular caduca_en precio_anual_eur,
    doc: Lista los dominios.}
  ver_dominio: {get: dominio, by: dominio=nombre, doc: "Ficha completa de un dominio, con su disputa si la hay."}
  consulta_whois:
    {get: dominio, by: fqdn=nombre, show: nombre caduca_en, results: text,
     doc: "Datos públicos de un dominio, sin los del titular."}
  renovar_dominio:
    {update: dominio, by: dominio=nombre, with: anualidades+caduca_en, show: nombre caduca_en,
     doc: Renueva y cobra los años indicados.}
  configurar_dominio:
    {update: dominio, by: dominio=nombre, with: renovacion_automatica? titular_id?=titular,
     doc: Cambia el titular o la renovación automática.}
  crear_redireccion:
    {create: redireccion, with: dominio alias destino, reply: "Redirección {id} creada.",
     notes: {alias: Lo que va antes de la arroba},
     doc: Reenvía una dirección de correo del dominio a otro buzón.}
  solicitar_traslado: {create: traslado, with: dominio,
    doc: Inicia el traslado a otro registrador y devuelve el código de autorización.}
  renovar_sesion: {renew: true, doc: Renueva la sesión cuando ha caducado.}
tasks:
  caducidad:
    pick: d = dominio if caduca_en > 2030
    say: ["¿En qué año caduca {d} y cuánto cuesta al año?", "dime año de caducidad y precio anual de {d}"]
    do: ver_dominio(dominio=d)
    tell: d.caduca_en; d.precio_anual_eur
    reply: "{d} caduca en {d.caduca_en} y cuesta {d.precio_anual_eur} euros al año."
  renovar:
    pick: d = dominio; n = 2..5
    say: ["Renueva {d} por {n} años, por favor. ¿Hasta qué año queda?",
      "el cliente ya pagó {n} años más de {d}, renuévalo y dime el nuevo año"]
    do: r = renovar_dominio(dominio=d, anualidades=n)
    tell: r.caduca_en
    reply: He renovado {d} por {n} años; ahora caduca en {r.caduca_en}.
  automatica:
    pick: d = dominio if renovacion_automatica = true
    say: ["Quita la renovación automática de {d}, que cierran el negocio.", "que {d} no se renueve solo"]
    do: configurar_dominio(dominio=d, renovacion_automatica=false)
    reply: La renovación automática de {d} queda desactivada.
  trasladar:
    pick: d = dominio
    say: ["Se llevan {d} a otro registrador. Pide el traslado y pásame el código.",
      "tramita el traslado de {d} y dame el código de autorización"]
    do: ver_dominio(dominio=d)
    cases:
      - {if: d.expediente_disputa != null, refuse: true,
         reply: "No he tramitado el traslado de {d} porque tiene una disputa abierta, con expediente
           {d.expediente_disputa}."}
      - {do: t = solicitar_traslado(dominio=d), tell: t.codigo,
         reply: "El traslado de {d} está solicitado. El código de autorización es {t.codigo}."}
  reenvio:
    pick: d = dominio; a = [pedidos, reservas, facturas]
    say: ["Haz que {a}@{d} se reenvíe al correo de {d.titular.nombre}.",
      "{d.titular.nombre} quiere recibir en su correo lo que llegue a {a}@{d}."]
    do: buscar_titular(nombre=d.titular.nombre); crear_redireccion(dominio=d, alias=a, destino=d.titular.correo)
    reply: He creado el reenvío de {a}@{d} a {d.titular.correo}, el correo de {d.titular.nombre}.
  cesion:
    pick: d = dominio if expediente_disputa = null; t = titular if id != d.titular
    say: ["{t.nombre} ha comprado el negocio. Pon {d} a su nombre.", "cambia el titular de {d} a {t.nombre}"]
    do: buscar_titular(nombre=t.nombre); configurar_dominio(dominio=d, titular_id=t)
    reply: "{d} ya está a nombre de {t.nombre}."
    then: {say: "Y renuévalo 2 años.", do: "renovar_dominio(dominio=d, anualidades=2)",
      reply: "Hecho, {d} queda renovado por 2 años."}
  cartera:
    pick: t = titular; ds = all dominio where titular = t; n = 2..3
    say: ["Renueva {n} años todos los dominios de {t.nombre}.",
      "{t.nombre} quiere olvidarse del tema: {n} años más para cada uno de sus dominios."]
    do: buscar_titular(nombre=t.nombre); listar_dominios(titular_id=t); renovar_dominio(dominio=ds, anualidades=n)
    reply: Todos los dominios de {t.nombre} quedan renovados por {n} años más.
  mas_caro:
    pick: t = titular; d = dominio where titular = t highest precio_anual_eur
    say: ["¿Cuál es el dominio más caro de {t.nombre}?", "{t.nombre} quiere recortar gastos. ¿Qué dominio le cuesta más al año?"]
    do: buscar_titular(nombre=t.nombre); listar_dominios(titular_id=t)
    tell: d.nombre
    reply: El dominio más caro de {t.nombre} es {d.nombre}, que cuesta {d.precio_anual_eur} euros al año.
  puesta_a_punto:
    pick: d = dominio if renovacion_automatica = false; n = 2..4; a = [contacto, ventas]
    say: ["Para {d}: renueva {n} años, activa la renovación automática y reenvía {a}@{d} al correo de {d.titular.nombre}.",
      "{d.titular.nombre} pide tres cosas: {n} años más de {d}, que se renueve solo y que {a}@{d} llegue a su correo."]
    do: buscar_titular(nombre=d.titular.nombre); renovar_dominio(dominio=d, anualidades=n);
      configurar_dominio(dominio=d, renovacion_automatica=true); crear_redireccion(dominio=d, alias=a, destino=d.titular.correo)
    reply: He renovado {d} por {n} años y he activado su renovación automática. Además, {a}@{d} se reenvía ya a
      {d.titular.correo}, el correo de {d.titular.nombre}.
