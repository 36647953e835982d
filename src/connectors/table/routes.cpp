#include "connectors/table/routes.h"

#include <algorithm>

#include "base/fail.h"
#include "base/names.h"
#include "config/fields.h"

namespace tailrace::table {
namespace {

using config::Node;

void Complete(Route& route) {
  route.deletions = route.mapping.Deletions();
  for (const Deletion& deletion : route.deletions) {
    if (std::ranges::any_of(deletion.filters,
                            [](const Filter& f) { return f.workspace.has_value(); })) {
      Fail("values_from_workspace is for `tailrace stage`. Use values_from_set");
    }
  }
}

}  // namespace

void Route::Declare(config::Options& options) {
  const auto read_destination = [this](const Node& node) {
    config::NonEmptyText(destination_text).read(node);
    destination = NameTemplate(destination_text);
    if (destination.Has(NameTemplate::Name::kTopic)) {
      Fail("it may hold {{table}} and {{shard}}, but not {{topic}}");
    }
  };
  options.Optional("destination", {"text", "`{table}`", read_destination},
                   "The table to write, such as `in.c-shop.orders`. It may hold `{table}` and "
                   "`{shard}`.");
  mapping.Declare(options);
}

// A table answers to its name with or without its schema, and a subtable also to its parent's.
bool Route::Matches(std::string_view table) const {
  const auto is_named = [&](std::string_view name) {
    return name.starts_with(source) && (name.size() == source.size() || name[source.size()] == '@');
  };
  const size_t dot = table.substr(0, table.find('@')).find('.');
  return source.empty() || is_named(table) ||
         (dot != std::string_view::npos && is_named(table.substr(dot + 1)));
}

void Routes::Declare(config::Options& options) {
  own_.Declare(options);
  const auto read_tables = [this](const Node& node) {
    if (node.is_list()) {
      for (const Node& item : node.Items()) item.Try([&] { ReadEntry(item, nullptr); });
      return;
    }
    for (const auto& entry : node.Entries()) {
      entry.second.Try([&] { ReadEntry(entry.second, &entry.first); });
    }
  };
  options.Optional("tables", {"list, or map of name to map", "", read_tables},
                   "The keys from `destination` on, for single tables. In a list, each entry names "
                   "its table as `source`.");
}

void Routes::ReadEntry(const Node& node, const Node* name) {
  Route route{.destination_text = ""};
  config::Options options;
  if (name != nullptr) {
    config::NonEmptyText(route.source).read(*name);
  } else {
    options.Required("source", config::NonEmptyText(route.source), "It names the feed's table.");
  }
  route.Declare(options);
  if (!options.Read(node)) return;
  route.mapping.Validate(options);
  if (std::ranges::count(all_, route.source, &Route::source) > 0) {
    Fail("table {} is listed twice", Quoted(route.source));
  }
  all_.push_back(std::move(route));
}

void Routes::Validate(const config::Options& options) {
  own_.mapping.Validate(options);
  all_.push_back(own_);
  for (Route& route : all_) {
    route.mapping.FallBackOn(own_.mapping);
    if (route.destination_text.empty()) {
      route.destination_text = own_.destination_text;
      route.destination = own_.destination;
    }
    try {
      Complete(route);
    } catch (const Error& error) {
      options.Report(route.source.empty() ? "delete_where" : "tables", error.what());
    }
  }
}

const Route& Routes::Find(std::string_view table) const {
  return *std::ranges::find_if(all_, [&](const Route& route) { return route.Matches(table); });
}

}  // namespace tailrace::table
