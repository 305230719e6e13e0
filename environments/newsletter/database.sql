CREATE TABLE subscribers (
  address TEXT PRIMARY KEY COLLATE NOCASE,
  topics TEXT NOT NULL,
  opted_out TEXT
);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 24)
INSERT INTO subscribers
SELECT 'reader' || (10 + 3 * i) || '@example.org',
  CASE i % 4 WHEN 0 THEN 'birds' WHEN 1 THEN 'rivers' WHEN 2 THEN 'fungi' ELSE 'stars' END,
  CASE WHEN i > 14 THEN '2029-03-' || i END
FROM n;

CREATE TABLE drafts (draft TEXT PRIMARY KEY COLLATE NOCASE, title TEXT NOT NULL, sections TEXT NOT NULL DEFAULT '');
INSERT INTO drafts VALUES
  ('DR-11', 'Spring walks', 'birds,rivers'), ('DR-12', 'Night skies', 'stars'), ('DR-13', 'After rain', 'fungi');

CREATE TABLE deliveries (
  delivery TEXT PRIMARY KEY,
  draft TEXT NOT NULL COLLATE NOCASE REFERENCES drafts,
  address TEXT NOT NULL COLLATE NOCASE REFERENCES subscribers
);
-- Decoys for the read-backs. Their ids lie below and above those that new_id() gives.
INSERT INTO drafts (draft, title) VALUES
  ('DR-9264', 'Welcome 38'), ('DR-583', 'Field notes 67'), ('DR-9417', 'Field notes 69');
INSERT INTO deliveries SELECT 'MSG-' || (rowid % 2 * 8700 + 400 + 29 * rowid), 'DR-' || (11 + (rowid + 1) % 3), address
FROM subscribers WHERE opted_out IS NULL;
