builtin: true
about: A listener's playlists, play queue and speakers.
system: You're the voice of a music app. Be brief and friendly.
error: '{"error": {"status": 400, "message": "{message}"}}'
records:
  artist: {id: "ar%%%%%%", name: [Velvet Moth, Juno Parade, The Low Tides, Okra Sisters, Nils Arden, Paper Comet],
    listeners: 8000..940000}
  track:
    uri: "track:%%%%%%%%"
    title: [Glass Harbour, Slow Orbit, Tin Roof, Marigold, Night Bus, Undertow, Static Bloom, Half Light, Cold Coffee, Wires,
      Lemon Sky,
      Last Ferry, Ember, Northbound, Blue Hour]
    artist: -> artist
    bpm: 68..168
    plays: 12000..4800000
  playlist: {id: "pl%%%%%%", name: [Running, Sunday, Focus, Kitchen, Road trip]}
  entry: {id: "e%%%%%", playlist: -> playlist, track: -> track, _count: 9}
  queued: {id: "q%%%%", track: -> track, _count: 1}
  speaker: {id: "dev-%%%%", name: [Lounge, Study, Bedroom, Patio, Garage], volume: 20..60 by 5}
tools:
  search_tracks: {list: track, by: title?~ artist_id?=artist, show: uri title artist_name=artist.name plays, doc: Find songs.}
  search_artists: {list: artist, by: name~, doc: Artists and monthly listeners.}
  get_audio_features: {get: track, by: uri, show: uri bpm, doc: Tempo of a song.}
  get_playlists: {list: playlist, doc: Your playlists.}
  get_playlist_items: {list: entry, by: playlist_id=playlist, show: id track title=track.title, doc: Songs in a playlist.}
  add_playlist_item: {create: entry, with: playlist_id=playlist uri=track, show: id, doc: Append a song. Repeats are allowed.}
  remove_playlist_item: {delete: entry, by: item_id=id, show: id, doc: Remove one item.}
  add_to_queue: {create: queued, with: uri=track, reply: Queued., doc: Play a song soon.}
  get_speakers: {list: speaker, doc: Connected speakers.}
  volume_up: {update: speaker, by: speaker=name, with: steps+volume, reply: Louder., doc: Raise the volume of a speaker by name.}
  refresh_token: {renew: true, doc: Refresh the access token.}
tasks:
  who:
    pick: t = track
    say: ['who sings "{t.title}"?', 'Which artist is "{t.title}" by?']
    do: search_tracks(title=t.title)
    tell: t.artist.name
    reply: "That one's by {t.artist.name}."
    then: {say: Queue it up., do: add_to_queue(uri=t), reply: '"{t.title}" is in your queue.'}
  tempo:
    pick: t = track
    say: ['What BPM is "{t.title}"?', 'I need the tempo of "{t.title}" for a dance class.']
    do: search_tracks(title=t.title); get_audio_features(uri=t)
    tell: t.bpm
    reply: '"{t.title}" runs at {t.bpm} BPM.'
  hit:
    pick: a = artist; t = track where artist = a highest plays; p = playlist
    say: ["Add the most played song by {a.name} to {p.name}.",
      "put the biggest hit by {a.name} on my {p.name} playlist"]
    do: search_artists(name=a.name); search_tracks(artist_id=a); get_playlists(); add_playlist_item(playlist_id=p, uri=t)
    reply: 'I added "{t.title}", the most played song by {a.name}, to {p.name}.'
  binge:
    pick: a = artist; ts = all track where artist = a
    say: ["Queue everything by {a.name}.", "I'm seeing {a.name} tonight, queue all their songs"]
    do: search_artists(name=a.name); search_tracks(artist_id=a); add_to_queue(uri=ts)
    reply: "Queued everything by {a.name}: {ts.title}."
  remove:
    pick: e = entry
    say: ['Take "{e.track.title}" out of {e.playlist.name}.',
      'sick of "{e.track.title}", drop it from my {e.playlist.name} playlist']
    do: get_playlists(); get_playlist_items(playlist_id=e.playlist); remove_playlist_item(item_id=e)
    reply: 'Done, I took "{e.track.title}" out of {e.playlist.name}.'
  louder:
    pick: s = speaker; n = 5..20 by 5
    say: ['Turn the {s.name} speaker up by {n}.', '{s.name} speaker is too quiet, volume up {n}']
    do: volume_up(speaker=s.name, steps=n)
    reply: I turned the {s.name} speaker up by {n}.
  fans: {pick: a = artist, say: ["How many monthly listeners for {a.name}?", "listener count, {a.name}"],
    do: search_artists(name=a.name), tell: a.listeners, reply: "{a.name} has {a.listeners} monthly listeners."}
