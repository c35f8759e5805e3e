-- Earlier releases gave a store of either format these tables only with its first profile.

CREATE TABLE main.profile (
  id INTEGER PRIMARY KEY,
  uid TEXT NOT NULL UNIQUE,
  machine INTEGER NOT NULL REFERENCES machine,
  name TEXT NOT NULL,
  variant TEXT NOT NULL,
  started TEXT NOT NULL,
  document TEXT NOT NULL
);

CREATE TABLE main.region_sample (
  profile INTEGER NOT NULL REFERENCES profile,
  position INTEGER NOT NULL,
  name TEXT NOT NULL,
  thread INTEGER NOT NULL,
  start_ns INTEGER NOT NULL,
  ns REAL NOT NULL,
  cpu_ns INTEGER,
  counts TEXT NOT NULL,
  PRIMARY KEY (profile, position)
) WITHOUT ROWID;
