CREATE TABLE agents (name TEXT PRIMARY KEY COLLATE NOCASE);
INSERT INTO agents VALUES ('Priya'), ('Tomas'), ('Grace'), ('Omar'), ('Lena');

CREATE TABLE tickets (
  id TEXT PRIMARY KEY COLLATE NOCASE,
  customer TEXT NOT NULL COLLATE NOCASE,
  subject TEXT NOT NULL,
  agent TEXT REFERENCES agents
);
INSERT INTO tickets VALUES
  ('T-104', 'Alice', 'Printer jam', 'Priya'),
  ('T-117', 'Bruno', 'Slow laptop', 'Tomas'),
  ('T-123', 'Chen', 'Lost badge', 'Grace'),
  ('T-138', 'Dana', 'Broken screen', 'Omar'),
  ('T-142', 'Emil', 'No sound', 'Lena'),
  ('T-156', 'Farah', 'Full mailbox', 'Priya'),
  ('T-161', 'Gus', 'Dead battery', 'Tomas'),
  ('T-175', 'Hana', 'Wrong invoice', 'Grace'),
  ('T-189', 'Ivan', 'Weak signal', 'Omar'),
  ('T-193', 'Julia', 'Missing cable', 'Lena'),
  ('T-208', 'Karl', 'Frozen app', 'Grace'),
  ('T-214', 'Lucy', 'Late delivery', 'Omar'),
  ('T-227', 'Marco', 'Noisy fan', 'Lena'),
  ('T-231', 'Nina', 'Sticky keys', 'Priya'),
  ('T-246', 'Oscar', 'Blurry camera', 'Tomas'),
  ('T-259', 'Paula', 'Double charge', 'Omar');
