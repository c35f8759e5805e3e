-- From format 1 to format 2.

ALTER TABLE point ADD COLUMN key TEXT NOT NULL DEFAULT '';
ALTER TABLE point ADD COLUMN written TEXT NOT NULL DEFAULT '{}';
-- In format 1 an experiment's variant fixed its points, so there a position stands for the parameters.
UPDATE point SET key = 'position ' || position;
CREATE UNIQUE INDEX point_by_key ON point (experiment, key);

ALTER TABLE measurement ADD COLUMN shared_cpu_ns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE measurement ADD COLUMN growth REAL NOT NULL DEFAULT 1;
ALTER TABLE measurement ADD COLUMN is_plugin INTEGER NOT NULL DEFAULT 0;
ALTER TABLE measurement ADD COLUMN other_cpus TEXT NOT NULL DEFAULT '';

-- `role` is now the name of any arm. The view is made again afterwards.
DROP VIEW IF EXISTS samples;
CREATE TABLE new_series (
  id INTEGER PRIMARY KEY,
  measurement INTEGER NOT NULL REFERENCES measurement,
  pass INTEGER NOT NULL,
  phase TEXT NOT NULL,
  role TEXT NOT NULL,
  samples INTEGER NOT NULL,
  segments INTEGER NOT NULL
);
INSERT INTO new_series SELECT id, measurement, pass, phase, role, samples, 1 FROM series;
DROP TABLE series;
-- Otherwise a view of the user's own on `series` would make the renaming fail.
PRAGMA legacy_alter_table = ON;
ALTER TABLE new_series RENAME TO series;
PRAGMA legacy_alter_table = OFF;
CREATE INDEX series_by_measurement ON series (measurement);

CREATE TABLE answer (
  uid TEXT PRIMARY KEY,
  machine INTEGER NOT NULL REFERENCES machine,
  started TEXT NOT NULL,
  study TEXT NOT NULL,
  subject TEXT NOT NULL,
  document TEXT NOT NULL
);

CREATE TABLE summary ("experiment.id" INTEGER NOT NULL REFERENCES experiment);
CREATE INDEX summary_by_experiment ON summary ("experiment.id");
CREATE TRIGGER outdate_summary AFTER INSERT ON measurement BEGIN
  DELETE FROM summary WHERE "experiment.id" = (SELECT experiment FROM point WHERE id = new.point);
END;

PRAGMA user_version = 2;
