CREATE TABLE services (
  name TEXT PRIMARY KEY COLLATE NOCASE,
  version TEXT NOT NULL,
  replicas INTEGER NOT NULL CHECK (replicas BETWEEN 0 AND 20)
);
INSERT INTO services VALUES
  ('checkout', '2.4.1', 2), ('search', '1.9.0', 3), ('billing', '3.1.7', 1), ('gateway', '5.0.2', 2),
  ('catalog', '1.2.8', 3), ('mailer', '0.7.4', 1), ('profile', '4.3.3', 2), ('reviews', '2.0.9', 1),
  ('uploads', '1.5.6', 3), ('ranking', '6.2.0', 2), ('orders', '3.8.5', 1), ('alerts', '0.9.1', 2),
  ('exports', '2.6.3', 3), ('chat', '7.1.4', 1), ('maps', '1.1.2', 2), ('coupons', '4.4.8', 3);

CREATE TABLE branches (name TEXT PRIMARY KEY);
INSERT INTO branches VALUES ('develop'), ('hotfix'), ('release'), ('staging'), ('canary');

CREATE TABLE builds (
  id TEXT PRIMARY KEY,
  service TEXT NOT NULL COLLATE NOCASE REFERENCES services,
  branch TEXT NOT NULL,
  started_at TEXT NOT NULL
);
INSERT INTO builds SELECT 'build-' || (100 + rowid * 29), name, 'main', '2030-01-04 16:00'
FROM services WHERE rowid % 3;
-- Decoys for the read-back, so that every service has an earlier build.
INSERT INTO builds SELECT 'build-' || (9100 + rowid * 31), name, 'nightly', '2030-01-05 02:00'
FROM services WHERE rowid % 3 != 1;
