source:
  path: feed.jsonl
  framing: record
  tables: {orders: {old_rows: full, types: {amount: "decimal(9,2)"}}}
transforms:
  - tables: {exclude: [audit]}
  - rename: {orders: sales}
  - filter: {where: "amount > 1"}
  - mask: {columns: [email], salt: pepper, if_present: true}
  - to_string: {columns: [id]}
  - key: {columns: [id, email]}
  - split: {columns: [status]}
  - shard: {count: 2, hash: crc32}
state: state
sink: {path: out.jsonl, framing: record}
