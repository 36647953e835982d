#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/postgres/column_type.h"
#include "connectors/postgres/connection.h"
#include "connectors/postgres/pgoutput.h"
#include "json/node.h"

namespace tailrace::postgres {

// From `[["public","events"],["public","low"]]`.
[[nodiscard]] Lineage ReadLineage(const json::Node& pairs);

struct PublishedTable {
  Oid oid = 0;
  Lineage names;
  // The catalog rows that put it in the publication. A table that leaves and rejoins has new ones.
  std::vector<Oid> memberships;
};

// A table as it is now, which may be later than the change in hand.
struct CatalogTable {
  struct Column : Relation::Column {
    int number = 0;
    bool dropped = false;
    bool not_null = false;
    bool sent = false;   // It is not generated, or left out by the publication.
    int key_rank = 0;    // Its place in the primary key, from 1.
    std::string equals;  // The operator that compares its values.
  };

  Oid oid = 0;
  TableName name;
  Lineage names;
  Relation::Identity identity = Relation::Identity::kDefault;
  bool partitioned = false;
  bool partitions_full = false;  // Each has REPLICA IDENTITY FULL.
  bool readable = false;
  bool row_security = false;  // Policies apply to this role.
  bool insert_only = false;
  std::vector<Column> columns;

  // What the stream would say of it.
  [[nodiscard]] Relation AsRelation() const;
  // For FROM. Tables that inherit from it are published by themselves.
  [[nodiscard]] std::string Rows() const { return (partitioned ? "" : "ONLY ") + SqlName(name); }
};

// Asks the server about a publication and its tables.
class Catalog {
 public:
  // Throws if the server, the role or the publication does not allow logical replication.
  Catalog(Connection& connection, std::string publication);

  [[nodiscard]] std::vector<PublishedTable> Published();
  // Nothing if it has been dropped.
  [[nodiscard]] std::optional<CatalogTable> Describe(Oid table);
  // An SQL condition.
  [[nodiscard]] std::string RowFilter(Oid table);
  [[nodiscard]] bool HasPartitions();
  [[nodiscard]] ColumnType TypeOf(Oid type, int32_t modifier);

  // Throws if commits could wait for this source, which itself waits for them to end.
  void RefuseToBeSynchronous();
  // A commit reaches the stream a moment before other sessions can see it.
  void AwaitVisible(uint32_t transaction);

  [[nodiscard]] Connection& connection() const { return connection_; }
  [[nodiscard]] const std::string& database() const { return database_; }

 private:
  [[nodiscard]] std::vector<CatalogTable::Column> ColumnsOf(Oid table);
  [[nodiscard]] bool has_filters() const { return connection_.version() >= 15; }

  Connection& connection_;
  std::string publication_;
  std::string database_;
  uint32_t last_visible_ = 0;
};

}  // namespace tailrace::postgres
