# The reference job, for the output of `generate_feed`, with or without --schemas.
source:
  type: file
  path: orders.jsonl
  format: debezium
  tables:
    public.orders: {key: [id], old_rows: full, types: {shipped_on: date}}
transforms:
  - rename: {public.orders: shop.sales}
  - columns: {exclude: [card_number, "internal_.*"]}
  - filter: {where: ["amount > 100 AND status IN ('new', 'paid', 'shipped')"]}
  - mask: {tables: [public.orders], columns: [email, phone], salt: {env: MASK_SALT}}
  - shard: {columns: [customer_id], count: 64}
sink:
  type: file
  path: "-"
  framing: record
