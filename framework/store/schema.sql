-- The whole of today's store, but for the view `samples`, whose columns are those of its experiments.
-- docs/formats.md describes each table. A change that older code could misread, or that newer code needs, raises
-- `store_format`. Every change comes with a script in migrations/ that gives an older store this same schema.

CREATE TABLE machine (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  description TEXT NOT NULL
);

CREATE TABLE experiment (
  id INTEGER PRIMARY KEY,
  machine INTEGER NOT NULL REFERENCES machine,
  name TEXT NOT NULL,
  variant TEXT NOT NULL,
  definition TEXT NOT NULL,
  UNIQUE (machine, name, variant)
);

-- Points are matched by `key`, since a study adds points as it goes, and a sweep up to the LLC has another length
-- on another machine. `position` is only the order in which they are shown.
CREATE TABLE point (
  id INTEGER PRIMARY KEY,
  experiment INTEGER NOT NULL REFERENCES experiment,
  position INTEGER NOT NULL,
  parameters TEXT NOT NULL,
  phases TEXT NOT NULL,
  skip_reason TEXT NOT NULL,
  key TEXT NOT NULL DEFAULT '',
  written TEXT NOT NULL DEFAULT '{}',
  UNIQUE (experiment, position)
);
CREATE UNIQUE INDEX point_by_key ON point (experiment, key);

CREATE TABLE worker (
  id INTEGER PRIMARY KEY,
  uid TEXT NOT NULL UNIQUE,
  started TEXT NOT NULL,
  release TEXT NOT NULL,
  kernel TEXT NOT NULL,
  cpu INTEGER NOT NULL,
  huge_page_policy TEXT NOT NULL,
  ticks_per_ns REAL NOT NULL,
  step_ticks REAL NOT NULL,
  floor_ticks REAL NOT NULL
);

CREATE TABLE measurement (
  id INTEGER PRIMARY KEY,
  worker INTEGER NOT NULL REFERENCES worker,
  point INTEGER NOT NULL REFERENCES point,
  run INTEGER NOT NULL,
  seed INTEGER NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('ok', 'skipped', 'failed')),
  reason TEXT NOT NULL,
  flags TEXT NOT NULL,
  rewarm_calls INTEGER NOT NULL,
  wall_ns INTEGER NOT NULL,
  cpu_ns INTEGER NOT NULL,
  preemptions INTEGER NOT NULL,
  waits INTEGER NOT NULL,
  page_faults INTEGER NOT NULL,
  huge_bytes INTEGER NOT NULL,
  core_ghz REAL NOT NULL,
  nops_per_ns REAL NOT NULL,
  shared_cpu_ns INTEGER NOT NULL DEFAULT 0,
  growth REAL NOT NULL DEFAULT 1,
  is_plugin INTEGER NOT NULL DEFAULT 0,
  other_cpus TEXT NOT NULL DEFAULT ''
);
CREATE INDEX measurement_by_point ON measurement (point, status, run);

-- `role` is the name of an arm.
CREATE TABLE series (
  id INTEGER PRIMARY KEY,
  measurement INTEGER NOT NULL REFERENCES measurement,
  pass INTEGER NOT NULL,
  phase TEXT NOT NULL,
  role TEXT NOT NULL,
  samples INTEGER NOT NULL,
  segments INTEGER NOT NULL
);
CREATE INDEX series_by_measurement ON series (measurement);

CREATE TABLE sample (
  series INTEGER NOT NULL REFERENCES series,
  position INTEGER NOT NULL,
  ticks INTEGER NOT NULL,
  operations INTEGER NOT NULL,
  interfere_ticks INTEGER NOT NULL,
  PRIMARY KEY (series, position)
) WITHOUT ROWID;

CREATE TABLE sample_value (
  series INTEGER NOT NULL REFERENCES series,
  name TEXT NOT NULL,
  position INTEGER NOT NULL,
  value NUMERIC NOT NULL,
  PRIMARY KEY (series, name, position)
) WITHOUT ROWID;

CREATE TABLE state (
  machine INTEGER NOT NULL REFERENCES machine,
  key TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (machine, key)
);

CREATE TABLE probe (
  uid TEXT PRIMARY KEY,
  machine INTEGER NOT NULL REFERENCES machine,
  started TEXT NOT NULL,
  document TEXT NOT NULL
);

CREATE TABLE answer (
  uid TEXT PRIMARY KEY,
  machine INTEGER NOT NULL REFERENCES machine,
  started TEXT NOT NULL,
  study TEXT NOT NULL,
  subject TEXT NOT NULL,
  document TEXT NOT NULL
);

-- The columns of `rib summary` are added as they are needed. An experiment's rows go as soon as it gets another
-- run, so that they may be missing but are never out of date. The same holds for the rows of the probes, which have
-- no experiment.
CREATE TABLE summary ("experiment.id" INTEGER REFERENCES experiment);
CREATE INDEX summary_by_experiment ON summary ("experiment.id");
CREATE TRIGGER outdate_summary AFTER INSERT ON measurement BEGIN
  DELETE FROM summary WHERE "experiment.id" = (SELECT experiment FROM point WHERE id = new.point);
END;
CREATE TRIGGER outdate_probe_summary AFTER INSERT ON probe BEGIN
  DELETE FROM summary WHERE "experiment.id" IS NULL;
END;

CREATE TABLE profile (
  id INTEGER PRIMARY KEY,
  uid TEXT NOT NULL UNIQUE,
  machine INTEGER NOT NULL REFERENCES machine,
  name TEXT NOT NULL,
  variant TEXT NOT NULL,
  started TEXT NOT NULL,
  document TEXT NOT NULL
);

CREATE TABLE region_sample (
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
