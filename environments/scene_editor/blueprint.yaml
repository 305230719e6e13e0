builtin: true
about: A 3D editor's scene graph, materials, lights and renders.
system: You drive a 3D editor for an artist. Distances are centimetres, and Z is up.
error: '{"success": false, "traceback": "RuntimeError: {message}"}'
records:
  material: {id: "MA_%%%%", name: [Walnut, Brushed steel, Linen, Terracotta, Frosted glass, Brass], roughness: 0.10..0.90}
  layer: {id: "LY##", name: [Foreground, Backdrop, Props, Dressing, Blockout], visible: [true]}
  object:
    path: "/scene/obj_###"
    name: [Armchair, Vase, Bookcase, Stool, Mirror, Rug, Teapot, Easel, Clock, Bench, Globe, Planter, Crate]
    layer: -> layer
    material: -> material
    x: -300..300 by 10
    z: 0..120 by 5
    triangles: 400..92000
  instance: {id: "IN####", source: -> object, x: -400..400 by 20, y: -400..400 by 20, _count: 2}
  modifier: {id: "MD####", object: -> object, kind: bevel | subdivide | mirror | decimate, _count: 4}
  light: {id: "LT##", name: [Key, Fill, Rim, Window, Bounce], watts: 40..400 by 20}
  camera: {id: "CAM##", name: [Hero, Overhead, Closeup, Doorway, Wide], focal_mm: [50, 35, 85, 28, 18]}
  render: {id: "job%%%%", camera: -> camera, samples: [64, 128, 256, 512], _count: 2}
tools:
  FindObjects: {list: object, by: name?~ layerId?=layer page?=@page, page_size: 8, show: path name layer,
    doc: Search the outliner.}
  InspectObject: {get: object, by: path, doc: "Position, material and triangle count."}
  Translate: {update: object, by: path, with: delta.x?+x delta.z?+z, show: path, doc: Move an object by an offset.}
  RenameObject: {update: object, by: path, with: name, show: path name, doc: Rename.}
  DeleteObject: {delete: object, by: path, show: path, doc: Delete.}
  PlaceInstance: {create: instance, with: path=source at.x=x at.y=y, doc: Put a linked copy on the floor.}
  ListInstances: {list: instance, by: path=source, doc: Linked copies of an object.}
  ListMaterials: {list: material, doc: Materials.}
  AssignMaterial: {update: object, by: path, with: materialId=material, show: path material, doc: Change an object's material.}
  SetRoughness: {update: material, by: materialId=id, with: value=roughness, doc: Edit a material.}
  AddModifier: {create: modifier, with: path=object kind, doc: Push a modifier on the stack.}
  ListModifiers: {list: modifier, by: path=object, doc: The modifier stack.}
  RemoveModifier: {delete: modifier, by: modifierId=id, doc: Drop a modifier.}
  ListLayers: {list: layer, doc: Layers.}
  HideLayer: {update: layer, by: layerId=id, set: visible = false, doc: Hide a layer.}
  ListLights: {list: light, doc: Lights.}
  SetLightPower: {update: light, by: lightId=id, with: watts, doc: Set a light's power.}
  ListCameras: {list: camera, doc: Cameras.}
  QueueRender: {create: render, with: cameraId=camera samples, show: id, doc: Send a frame to the farm.}
  EditorVersion: {reply: "7.2.1", doc: The editor's version.}
tasks:
  tris: {pick: o = object, say: ["triangle count of {o.path}?", "How many triangles is {o.path}?"], do: InspectObject(path=o),
    tell: o.triangles, reply: "{o.path} has {o.triangles} triangles."}
  lift:
    pick: o = object; d = 5..40 by 5
    say: ["Raise {o.path} by {d} cm.", "{o.path} is clipping, nudge it up {d} cm"]
    do: Translate(path=o, delta.z=d)
    reply: "I raised {o.path} by {d} cm."
  copy:
    pick: o = object; n = new instance
    say: ["Put a linked copy of the {o.name} at x {n.x}, y {n.y}.", "instance the {o.name} at x={n.x}, y={n.y}"]
    do: FindObjects(name=o.name); PlaceInstance(path=o, at.x=n.x, at.y=n.y)
    reply: "A linked copy of the {o.name} is placed at x {n.x} cm, y {n.y} cm."
  match:
    pick: a = object; b = object if material != a.material
    say: ["Give the {a.name} the same material as the {b.name}.", "the {a.name} should use the {b.name}'s material"]
    do: FindObjects(name=a.name); FindObjects(name=b.name); InspectObject(path=b); AssignMaterial(path=a, materialId=b.material)
    reply: "The {a.name} now uses the same material as the {b.name}."
  soften:
    pick: l = layer; os = all object where layer = l; k = [bevel, subdivide, decimate]
    say: ["Add a {k} modifier to everything on the {l.name} layer.", "each object in layer {l.name} needs a new {k} modifier"]
    do: ListLayers(); FindObjects(layerId=l); AddModifier(path=os, kind=k)
    reply: "I added a {k} modifier to each object on the {l.name} layer: {os.name}."
  look:
    pick: l = light; w = 450..900 by 50; c = camera; s = [64, 128, 256]
    say: ["Set the {l.name} light to {w} W, then render the {c.name} camera at {s} samples.",
      "Too dark. {l.name} light to {w} watts and queue the {c.name} camera with {s} samples."]
    do: ListLights(); SetLightPower(lightId=l, watts=w); ListCameras(); QueueRender(cameraId=c, samples=s)
    reply: "The {l.name} light is set to {w} W, and a render from the {c.name} camera is queued at {s} samples."
  lens:
    pick: c = camera
    say: ["What focal length is the {c.name} camera?", "lens on the {c.name} cam, in mm?"]
    do: ListCameras()
    tell: c.focal_mm
    reply: "The {c.name} camera has a focal length of {c.focal_mm} mm."
    then: {say: Render it at 512 samples., do: "QueueRender(cameraId=c, samples=512)",
      reply: "I queued a render from the {c.name} camera at 512 samples."}
  hide: {pick: l = layer, say: ["Hide the {l.name} layer.", "layer {l.name} is in my way, hide it"],
    do: ListLayers(); HideLayer(layerId=l), reply: "I hid the {l.name} layer."}
