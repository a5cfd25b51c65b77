-- How the tables in spark.zip were written: by Spark 4.1.1, with Delta Lake 4.4.1 and Iceberg 1.12.0, in /warehouse.
-- At each "EXPECT table", Spark's own reading of the table is saved as expected/TABLE/VERSION.parquet.
-- At "EQUALITY table column values", Iceberg's Java API adds an equality delete file, which Spark cannot write.
CREATE OR REPLACE TEMP VIEW rows AS SELECT id, CAST(id % 7 AS INT) AS small, CAST(id / 8 AS FLOAT) AS score,
  IF(id % 11 = 0, NULL, concat('w é', id % 13)) AS word, DATE'2024-01-01' + CAST(id % 3 AS INT) AS day,
  TIMESTAMP'2024-01-01 00:00:00.123456' + make_interval(0, 0, 0, 0, CAST(id % 2 AS INT)) AS time, CAST(id / 4 AS DECIMAL(9, 2)) AS price,
  element_at(array('a b', 'c/d=%', NULL), CAST(id % 3 + 1 AS INT)) AS part, array(id, id + 1) AS pair,
  IF(id % 5 = 0, NULL, named_struct('x', id, 'tags', array(named_struct('k', 'v')))) AS nest, map('k', id) AS dict FROM range(0, 600, 1, 2);

CREATE TABLE delta.`/warehouse/delta/vectors` USING delta TBLPROPERTIES ('delta.enableDeletionVectors' = true, 'delta.checkpointInterval' = 2) AS SELECT * FROM rows;
EXPECT delta/vectors;
DELETE FROM delta.`/warehouse/delta/vectors` WHERE id % 10 = 3;
EXPECT delta/vectors;
UPDATE delta.`/warehouse/delta/vectors` SET word = 'new' WHERE id BETWEEN 100 AND 120;
DELETE FROM delta.`/warehouse/delta/vectors` WHERE id > 550;
EXPECT delta/vectors;

CREATE TABLE delta.`/warehouse/delta/mapped` USING delta PARTITIONED BY (part, day)
  TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableDeletionVectors' = true, 'delta.checkpointPolicy' = 'v2', 'delta.checkpointInterval' = 3, 'delta.enableTypeWidening' = true) AS SELECT * FROM rows;
ALTER TABLE delta.`/warehouse/delta/mapped` RENAME COLUMN nest.x TO y;
ALTER TABLE delta.`/warehouse/delta/mapped` RENAME COLUMN part TO piece;
ALTER TABLE delta.`/warehouse/delta/mapped` DROP COLUMN word;
ALTER TABLE delta.`/warehouse/delta/mapped` ADD COLUMNS (word INT, nest.z STRING);
ALTER TABLE delta.`/warehouse/delta/mapped` ALTER COLUMN small TYPE BIGINT;
ALTER TABLE delta.`/warehouse/delta/mapped` ALTER COLUMN score TYPE DOUBLE;
INSERT INTO delta.`/warehouse/delta/mapped` (id, small, word, piece) VALUES (1000, 5000000000, 7, 'e');
DELETE FROM delta.`/warehouse/delta/mapped` WHERE id % 9 = 0;
EXPECT delta/mapped;

CREATE TABLE delta.`/warehouse/delta/ids` USING delta PARTITIONED BY (time) TBLPROPERTIES ('delta.columnMapping.mode' = 'id') AS SELECT * FROM rows;
ALTER TABLE delta.`/warehouse/delta/ids` RENAME COLUMN pair TO two;
EXPECT delta/ids;
CREATE TABLE delta.`/warehouse/delta/escaped` USING delta PARTITIONED BY (part) AS SELECT * FROM rows;
EXPECT delta/escaped;
CREATE TABLE delta.`/warehouse/delta/variant` USING delta AS SELECT id, parse_json('{"a": 1}') AS v FROM range(3);

CREATE TABLE ice.iceberg.positions USING iceberg PARTITIONED BY (part) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read') AS SELECT * FROM rows;
EXPECT iceberg/positions;
DELETE FROM ice.iceberg.positions WHERE id % 10 = 3;
UPDATE ice.iceberg.positions SET word = 'new' WHERE id BETWEEN 100 AND 120;
EXPECT iceberg/positions;

CREATE TABLE ice.iceberg.vectors USING iceberg PARTITIONED BY (days(time), bucket(2, id)) TBLPROPERTIES ('format-version' = 3, 'write.delete.mode' = 'merge-on-read') AS SELECT * FROM rows;
DELETE FROM ice.iceberg.vectors WHERE id % 10 = 3;
ALTER TABLE ice.iceberg.vectors RENAME COLUMN nest.x TO y;
ALTER TABLE ice.iceberg.vectors DROP COLUMN word;
ALTER TABLE ice.iceberg.vectors ADD COLUMNS (word INT, nest.z STRING);
ALTER TABLE ice.iceberg.vectors ALTER COLUMN small TYPE BIGINT;
ALTER TABLE ice.iceberg.vectors ADD PARTITION FIELD day;
INSERT INTO ice.iceberg.vectors (id, small, word, day) VALUES (1000, 5000000000, 7, DATE'2025-05-05');
DELETE FROM ice.iceberg.vectors WHERE id > 550 AND id < 600;
ALTER TABLE ice.iceberg.vectors RENAME COLUMN pair TO two;
EXPECT iceberg/vectors;

CREATE TABLE ice.iceberg.equality USING iceberg AS SELECT * FROM rows;
EQUALITY iceberg/equality word w é1,w é2,NULL;
INSERT INTO ice.iceberg.equality (id, word) VALUES (1000, 'w é1'), (1001, NULL);
EXPECT iceberg/equality;
CREATE TABLE ice.iceberg.orc USING iceberg TBLPROPERTIES ('write.format.default' = 'orc') AS SELECT id FROM range(3);
