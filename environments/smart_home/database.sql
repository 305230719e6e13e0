CREATE TABLE rooms (
  room TEXT PRIMARY KEY COLLATE NOCASE,
  sensor TEXT NOT NULL UNIQUE COLLATE NOCASE,
  paired INTEGER NOT NULL DEFAULT 1,
  measured REAL NOT NULL,
  target INTEGER NOT NULL DEFAULT 18,
  highest INTEGER NOT NULL,
  lights INTEGER NOT NULL DEFAULT 80 CHECK (lights BETWEEN 0 AND 100),
  blinds TEXT NOT NULL DEFAULT 'open'
);
INSERT INTO rooms (room, sensor, measured, highest) VALUES
  ('kitchen', 'zb-1a4', 19.5, 23), ('study', 'zb-27c', 17.2, 24), ('nursery', 'zb-3e9', 20.1, 22),
  ('attic', 'zb-40b', 14.8, 25), ('cellar', 'zb-5d2', 11.6, 22), ('hall', 'zb-6f7', 16.4, 23),
  ('lounge', 'zb-71e', 18.9, 26), ('pantry', 'zb-8c3', 15.3, 22), ('studio', 'zb-95a', 17.7, 24),
  ('garage', 'zb-a68', 9.4, 23), ('porch', 'zb-b2d', 12.1, 25), ('gym', 'zb-c0f', 16.8, 22);

CREATE TABLE timers (
  timer TEXT PRIMARY KEY,
  room TEXT NOT NULL COLLATE NOCASE REFERENCES rooms,
  minutes INTEGER NOT NULL CHECK (minutes > 0)
);
-- Decoys for the read-back. Their ids lie below and above those that new_id() gives.
INSERT INTO timers SELECT 'tm-' || (rowid % 2 * 8700 + 400 + 37 * rowid), room, 40 + 5 * rowid FROM rooms;
