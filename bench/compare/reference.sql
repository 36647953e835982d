-- The reference job without sharding. Only the kept columns are read into vectors.

CREATE TYPE image AS STRUCT(
  id BIGINT, customer_id BIGINT, customer_name VARCHAR, email VARCHAR, phone VARCHAR,
  amount DOUBLE, currency VARCHAR, status VARCHAR, payment_id VARCHAR, shipping_address VARCHAR,
  note VARCHAR, shipped_on INTEGER, updated_at BIGINT);

CREATE TYPE origin AS STRUCT(
  version VARCHAR, connector VARCHAR, name VARCHAR, ts_ms BIGINT, snapshot VARCHAR, db VARCHAR,
  sequence VARCHAR, "schema" VARCHAR, "table" VARCHAR, txId BIGINT, lsn BIGINT, xmin BIGINT);

-- DuckDB has SHA-256 but no HMAC. The two pads are constants, worked out from the salt.
CREATE MACRO hmac(text) AS
  sha256(getvariable('outer_pad') || unhex(sha256(getvariable('inner_pad') || encode(text))));

CREATE MACRO passes(r) AS
  coalesce(r.amount > 100 AND r.status IN ('new', 'paid', 'shipped'), false);

CREATE MACRO masked(r) AS struct_update(r, email := hmac(r.email), phone := hmac(r.phone));

CREATE MACRO transformed(feed) AS TABLE
  SELECT
    'shop.sales' AS "table",
    {id: coalesce(after.id, before.id)} AS key,
    {
      before: CASE WHEN was_in THEN masked(before) END,
      after: CASE WHEN is_in THEN masked(after) END,
      source: struct_update(source, "schema" := 'shop', "table" := 'sales'),
      op: CASE WHEN NOT was_in THEN 'c' WHEN is_in THEN 'u' ELSE 'd' END,
      ts_ms: ts_ms,
      transaction: transaction
    } AS value
  FROM (
    SELECT *, passes(before) AS was_in, passes(after) AS is_in
    FROM read_json(feed, format = 'newline_delimited', columns = {
      before: 'image', after: 'image', source: 'origin', ts_ms: 'BIGINT', transaction: 'JSON'}))
  WHERE was_in OR is_in;
