"""Times tailrace beside simdjson and DuckDB. Run it through tools/bench."""
