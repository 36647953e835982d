source:
  path: orders.jsonl
  format: debezium
  framing: record
  tables:
    public.orders: {old_rows: full, types: {shipped_on: date}}
transforms:
  - tables: {exclude: [audit_log]}
  - rename: {public.orders: shop.sales}
  - columns: {exclude: [card_number, "internal_.*"]}
  - filter: {where: "amount > 100 AND status IN ('new', 'paid', 'shipped')"}
  - mask: {columns: [email], salt: {file: example.salt}}
  - shard: {columns: [customer_id], count: 64}
sink:
  framing: record
