-- The reference feed as a lake's log.

CREATE TYPE image AS STRUCT(
  id BIGINT, customer_id BIGINT, customer_name VARCHAR, email VARCHAR, phone VARCHAR,
  amount DOUBLE, currency VARCHAR, status VARCHAR, card_number VARCHAR, payment_id VARCHAR,
  shipping_address VARCHAR, note VARCHAR, internal_score BIGINT, internal_note VARCHAR,
  shipped_on INTEGER, updated_at BIGINT);

CREATE MACRO log(feed) AS TABLE
  SELECT
    * REPLACE (DATE '1970-01-01' + shipped_on AS shipped_on, make_timestamp(updated_at) AS updated_at),
    status AS p_status
  FROM (
    SELECT
      op AS __op,
      source.lsn AS __position,
      make_timestamptz(source.ts_ms * 1000) AS __commit_time,
      unnest(coalesce(after, before))
    FROM read_json(feed, format = 'newline_delimited', columns = {
      before: 'image', after: 'image', source: 'STRUCT(ts_ms BIGINT, lsn VARCHAR)', op: 'VARCHAR'}));
