builtin: true
about: El gabinete de una clínica dental, con tratamientos, cobros y encargos al laboratorio.
system: Atiendes la recepción de una clínica dental. Un tratamiento ya realizado no se anula.
error: '{"correcto": false, "motivo": "{message}"}'
missing: "No consta {value}"
records:
  paciente:
    historia: "HC-#####"
    nombre: [Lucía Ferrer, Íñigo Salas, Marta Quiroga, Andrés Molina, Pilar Roldán, Tomás Vidal, Nuria Campos, Óscar Rey]
    telefono: "6## ### ###"
    deuda_eur: 120..680 by 5
  tarifa:
    codigo: "T@#"
    acto, precio_eur: [[empaste, 65], [endodoncia, 240], [corona, 420], [extracción, 85], [reconstrucción, 110]]
  tratamiento:
    id: 10000..99999
    paciente: -> paciente
    tarifa: -> tarifa
    pieza: [14, 15, 16, 17, 24, 25, 26, 27, 34, 35, 36, 37, 44, 45, 46, 47, 18, 28, 38, 48]
    estado: previsto | previsto | realizado
    importe_eur: = tarifa.precio_eur
    _count: 16
  aviso: {id: "sms%%%%", paciente: -> paciente, texto: [Su férula está lista, Llámenos cuando pueda, Traiga la radiografía],
    _count: 2}
tools:
  buscarPaciente: {list: paciente, by: nombre~, doc: Busca por nombre.}
  verTarifas: {list: tarifa, results: table, doc: Actos y precios.}
  verPlan: {list: tratamiento, by: historia=paciente, show: id acto=tarifa.acto pieza estado importe_eur,
    doc: Plan de un paciente.}
  planificar: {create: tratamiento, with: historia=paciente codigo=tarifa pieza, set: estado = previsto,
    doc: Añade un tratamiento.}
  marcarRealizado: {update: tratamiento, by: id, set: estado = realizado, doc: Da un tratamiento por hecho.}
  anular: {delete: tratamiento, by: id, reply: Anulado., doc: Quita un tratamiento del plan.}
  cobrar: {update: paciente, by: historia, with: euros-deuda_eur, reply: Cobro anotado., doc: Descuenta un pago de la deuda.}
  enviarSms: {create: aviso, with: historia=paciente texto, reply: Enviado., doc: Manda un SMS al paciente.}
  renovarSesion: {renew: true, doc: Renueva la sesión caducada.}
tasks:
  precio: {pick: t = tarifa, say: ["Un paciente pregunta cuánto cobramos por {t.acto}.", "precio de {t.acto}?"], do: verTarifas(),
    tell: t.precio_eur, reply: "La tarifa de {t.acto} es de {t.precio_eur} euros."}
  deuda:
    pick: p = paciente; e = 20..100 by 10
    say: ["¿Cuánto debe {p.nombre}?", "Tengo a {p.nombre} en el mostrador, dime su deuda."]
    do: buscarPaciente(nombre=p.nombre)
    tell: p.deuda_eur
    reply: "{p.nombre} debe {p.deuda_eur} euros."
    then: {say: "Paga ahora {e} euros. Anótalo.", do: "cobrar(historia=p, euros=e)",
      reply: "Queda anotado el pago de {e} euros de {p.nombre}."}
  plan:
    pick: p = paciente; t = tarifa; n = new tratamiento
    say: ["Añade al plan de {p.nombre}: {t.acto} en la pieza {n.pieza}.",
      "La doctora indica {t.acto} en la {n.pieza} para {p.nombre}. Apúntalo."]
    do: buscarPaciente(nombre=p.nombre); verTarifas(); planificar(historia=p, codigo=t, pieza=n.pieza)
    reply: He añadido al plan de {p.nombre} el tratamiento de {t.acto} en la pieza {n.pieza}.
  anula:
    pick: t = tratamiento
    say: ["Anula el tratamiento de la pieza {t.pieza} de {t.paciente.nombre}.",
      "quita del plan de {t.paciente.nombre} lo de la {t.pieza}"]
    do: buscarPaciente(nombre=t.paciente.nombre); verPlan(historia=t.paciente)
    cases:
      - if: t.estado = realizado
        refuse: true
        reply: "No he anulado el tratamiento de la pieza {t.pieza} de {t.paciente.nombre}: ya está realizado, y un
          tratamiento realizado no se anula."
      - do: anular(id=t)
        reply: El tratamiento de {t.tarifa.acto} en la pieza {t.pieza} de {t.paciente.nombre} queda anulado.
  termina:
    pick: p = paciente; ts = all tratamiento where paciente = p and estado = previsto
    say: ["Hemos terminado todo lo previsto de {p.nombre}. Márcalo como realizado.",
      "da por hechos los tratamientos pendientes de {p.nombre}"]
    do: buscarPaciente(nombre=p.nombre); verPlan(historia=p); marcarRealizado(id=ts)
    reply: Todos los tratamientos que {p.nombre} tenía previstos constan ya como realizados.
  sms:
    pick: p = paciente; n = new aviso
    say: ['Manda "{n.texto}" al paciente con historia {p.historia}.', 'sms para {p.historia}: "{n.texto}"']
    do: enviarSms(historia=p, texto=n.texto)
    reply: He enviado el SMS "{n.texto}" al paciente con historia {p.historia}.
  pareja:
    pick: a = paciente; b = paciente if historia != a.historia; e = 30..90 by 15
    say: ["{a.nombre} y {b.nombre} han pagado {e} euros por persona. Regístralo.",
      "Anota dos cobros de {e} euros: {a.nombre} y {b.nombre}."]
    do: buscarPaciente(nombre=a.nombre); buscarPaciente(nombre=b.nombre); cobrar(historia=a, euros=e); cobrar(historia=b, euros=e)
    reply: "Anotados los dos cobros: {e} euros de {a.nombre} y {e} euros de {b.nombre}."
