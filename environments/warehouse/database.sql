CREATE TABLE items (
  sku TEXT PRIMARY KEY COLLATE NOCASE,
  units INTEGER NOT NULL CHECK (units >= 0),
  shelf TEXT NOT NULL
);
INSERT INTO items VALUES
  ('BOLT-8', 340, 'A1'), ('NUT-4', 512, 'A2'), ('PIPE-2', 76, 'B1'), ('TAPE-5', 128, 'B2'),
  ('GLUE-1', 43, 'C1'), ('WIRE-9', 265, 'C2'), ('LAMP-3', 58, 'D1'), ('HOOK-6', 191, 'D2'),
  ('ROPE-7', 87, 'E1'), ('NAIL-2', 904, 'E2'), ('CLIP-4', 633, 'F1'), ('BELT-5', 39, 'F2'),
  ('FUSE-3', 217, 'G1'), ('GEAR-1', 64, 'G2'), ('HOSE-8', 152, 'H1'), ('LOCK-6', 95, 'H2');

CREATE TABLE cities (name TEXT PRIMARY KEY);
INSERT INTO cities VALUES ('Denver'), ('Madrid'), ('Berlin'), ('Tokyo'), ('Dublin'), ('Cairo');

CREATE TABLE shipments (
  tracking TEXT PRIMARY KEY,
  sku TEXT NOT NULL COLLATE NOCASE REFERENCES items,
  quantity INTEGER NOT NULL CHECK (quantity > 0),
  city TEXT NOT NULL
);
INSERT INTO shipments VALUES
  ('SH-310', 'BOLT-8', 40, 'Paris'), ('SH-322', 'PIPE-2', 25, 'Rome'),
  ('SH-347', 'WIRE-9', 60, 'Lisbon'), ('SH-358', 'HOOK-6', 35, 'Vienna'),
  ('SH-371', 'NAIL-2', 80, 'Boston'), ('SH-394', 'FUSE-3', 45, 'Sydney');
-- Decoys for the read-back: the city of a task, with another quantity.
INSERT INTO shipments SELECT 'SH-' || (iif(i.rowid % 3, 9100, 500) + i.rowid * 23), sku, 20 + i.rowid, name
FROM items i JOIN cities ON cities.rowid = i.rowid % 6 + 1;
