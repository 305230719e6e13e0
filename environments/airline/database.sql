CREATE TABLE flights (flight TEXT PRIMARY KEY, route TEXT NOT NULL, day TEXT NOT NULL, UNIQUE (route, day));
INSERT INTO flights VALUES
  ('NV101', 'OSL-LIS', 'Monday'), ('NV103', 'OSL-LIS', 'Friday'), ('NV210', 'DUB-ATH', 'Monday'),
  ('NV214', 'DUB-ATH', 'Friday'), ('NV355', 'VIE-MAD', 'Monday'), ('NV359', 'VIE-MAD', 'Friday');

CREATE TABLE bookings (
  booking TEXT PRIMARY KEY COLLATE NOCASE,
  passenger TEXT NOT NULL,
  flight TEXT NOT NULL REFERENCES flights,
  fare TEXT NOT NULL CHECK (fare IN ('basic', 'flex')),
  seat TEXT,
  state TEXT NOT NULL DEFAULT 'confirmed',
  UNIQUE (flight, seat)
);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 21)
INSERT INTO bookings (booking, passenger, flight, fare, seat)
SELECT 'QK' || (410 + 17 * i), 'Passenger ' || char(64 + i),
  CASE i % 3 WHEN 0 THEN 'NV101' WHEN 1 THEN 'NV210' ELSE 'NV355' END,
  CASE WHEN i > 13 THEN 'basic' ELSE 'flex' END, i || 'A'
FROM n;

CREATE TABLE extras (
  receipt TEXT PRIMARY KEY,
  booking TEXT NOT NULL COLLATE NOCASE REFERENCES bookings,
  kind TEXT NOT NULL
);
INSERT INTO extras VALUES ('RC-208', 'QK444', 'lounge'), ('RC-231', 'QK529', 'lounge');
-- Decoys for the read-back. Their ids lie below and above those that new_id() gives.
INSERT INTO extras SELECT 'RC-' || (rowid % 2 * 8700 + 400 + 19 * rowid), booking, 'lounge'
FROM bookings WHERE booking NOT IN (SELECT booking FROM extras);
