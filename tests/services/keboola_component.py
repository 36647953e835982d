"""A component as Keboola's library has them written. It knows nothing of tailrace."""

import csv
from pathlib import Path

from keboola.component.base import ComponentBase
from keboola.component.dao import BaseType, ColumnDefinition


class Component(ComponentBase):
    def run(self):
        factor = self.configuration.parameters["factor"]
        [mapping] = self.configuration.tables_input_mapping
        [orders] = self.get_input_tables_definitions()
        [model] = self.get_input_files_definitions(tags=["model"])
        runs = self.get_state_file().get("runs", 0) + 1

        schema = {
            "id": orders.schema["id"],
            "total": ColumnDefinition(BaseType.integer(), description="With the factor."),
            "note": ColumnDefinition(),
        }
        totals = self.create_out_table_definition(
            "totals.csv", schema=schema, incremental=True, description="Totals."
        )
        with Path(mapping.full_path).open() as source, Path(totals.full_path).open("w") as target:
            rows = ([r["id"], int(r["amount"]) * factor, r["note"]] for r in csv.DictReader(source))
            csv.writer(target).writerows(rows)
        self.write_manifest(totals)

        facts = self.create_out_table_definition(
            "facts", is_sliced=True, destination="out.c-main.facts", schema=["fact"]
        )
        Path(facts.full_path).mkdir()
        known = [orders.id, orders.name, *orders.primary_key, model.name, orders.created.tzname()]
        for number, fact in enumerate(known):
            Path(facts.full_path, str(number)).write_text(f"{number} {fact}\n")
        self.write_manifest(facts, legacy_manifest=True)

        trained = self.create_out_file_definition(model.name, tags=["model"], is_permanent=True)
        Path(trained.full_path).write_text(f"{Path(model.full_path).read_text()} {runs}")
        self.write_manifest(trained)
        self.write_state_file({"runs": runs})


if __name__ == "__main__":
    Component().execute_action()
