CREATE TABLE objects (
  key TEXT PRIMARY KEY,
  bytes INTEGER NOT NULL CHECK (bytes >= 0),
  class TEXT NOT NULL DEFAULT 'hot' CHECK (class IN ('hot', 'cold')),
  hold TEXT
);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 24)
INSERT INTO objects (key, bytes, hold)
SELECT CASE i % 3 WHEN 0 THEN 'logs/run-' WHEN 1 THEN 'scans/page-' ELSE 'audio/take-' END || (100 + 7 * i),
  4096 + 1381 * i, CASE WHEN i > 16 THEN 'CASE-' || (300 + i) END
FROM n;

CREATE TABLE links (
  token TEXT PRIMARY KEY,
  key TEXT NOT NULL REFERENCES objects ON DELETE CASCADE,
  hours INTEGER NOT NULL CHECK (hours BETWEEN 1 AND 168)
);
-- Decoys for the read-back: one shared object in each folder, which no task touches.
INSERT INTO objects (key, bytes) VALUES
  ('logs/run-222', 5230), ('scans/page-215', 8114), ('audio/take-229', 9672),
  ('archive/logs/run-152', 6045), ('archive/scans/page-145', 7391), ('archive/audio/take-138', 4868);
INSERT INTO links SELECT 'lnk-' || (rowid % 2 * 8700 + 400 + 11 * rowid), key, 48 FROM objects WHERE rowid > 24;
