# The reference job's steps on every table of `generate_feed --tables 50`.
source:
  type: file
  path: many_tables.jsonl
  format: debezium
  tables:
    "public.orders_[0-9]+": {key: [id], old_rows: full, types: {shipped_on: date}}
transforms:
  - rename:
      public.orders_1: shop.sales_1
      public.orders_2: shop.sales_2
      public.orders_3: shop.sales_3
      public.orders_4: shop.sales_4
      public.orders_5: shop.sales_5
      public.orders_6: shop.sales_6
      public.orders_7: shop.sales_7
      public.orders_8: shop.sales_8
      public.orders_9: shop.sales_9
      public.orders_10: shop.sales_10
      public.orders_11: shop.sales_11
      public.orders_12: shop.sales_12
      public.orders_13: shop.sales_13
      public.orders_14: shop.sales_14
      public.orders_15: shop.sales_15
      public.orders_16: shop.sales_16
      public.orders_17: shop.sales_17
      public.orders_18: shop.sales_18
      public.orders_19: shop.sales_19
      public.orders_20: shop.sales_20
      public.orders_21: shop.sales_21
      public.orders_22: shop.sales_22
      public.orders_23: shop.sales_23
      public.orders_24: shop.sales_24
      public.orders_25: shop.sales_25
      public.orders_26: shop.sales_26
      public.orders_27: shop.sales_27
      public.orders_28: shop.sales_28
      public.orders_29: shop.sales_29
      public.orders_30: shop.sales_30
      public.orders_31: shop.sales_31
      public.orders_32: shop.sales_32
      public.orders_33: shop.sales_33
      public.orders_34: shop.sales_34
      public.orders_35: shop.sales_35
      public.orders_36: shop.sales_36
      public.orders_37: shop.sales_37
      public.orders_38: shop.sales_38
      public.orders_39: shop.sales_39
      public.orders_40: shop.sales_40
      public.orders_41: shop.sales_41
      public.orders_42: shop.sales_42
      public.orders_43: shop.sales_43
      public.orders_44: shop.sales_44
      public.orders_45: shop.sales_45
      public.orders_46: shop.sales_46
      public.orders_47: shop.sales_47
      public.orders_48: shop.sales_48
      public.orders_49: shop.sales_49
      public.orders_50: shop.sales_50
  - columns: {exclude: [card_number, "internal_.*"]}
  - filter: {where: ["amount > 100 AND status IN ('new', 'paid', 'shipped')"]}
  - mask: {tables: ["public.orders_[0-9]+"], columns: [email, phone], salt: {env: MASK_SALT}}
  - shard: {columns: [customer_id], count: 64}
sink:
  type: file
  path: "-"
  framing: record
