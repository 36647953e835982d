# The reference job, from PostgreSQL to a file. The PG variables of the environment give the server.
source: {type: postgres, dsn: "dbname=postgres", publication: bench, slot: bench, snapshot: never}
state: state
transforms:
  - rename: {public.orders: shop.sales}
  - columns: {exclude: [card_number, "internal_.*"]}
  - filter: {where: ["amount > 100 AND status IN ('new', 'paid', 'shipped')"]}
  - mask: {tables: [public.orders], columns: [email, phone], salt: {env: MASK_SALT}}
  - shard: {columns: [customer_id], count: 64}
sink: {path: sales.jsonl, framing: record}
