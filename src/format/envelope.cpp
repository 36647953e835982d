#include "format/envelope.h"

#include <algorithm>

namespace tailrace {

json::Object OptionalObject(const json::Node& member) {
  if (member.has_value() && !member.is_object()) {
    Fail("{} must be an object or null", Quoted(member.name));
  }
  return json::Object(member);
}

std::vector<json::Node> OptionalArray(const json::Node& member) {
  if (member.has_value() && !member.is_array()) {
    Fail("{} must be an array or null", Quoted(member.name));
  }
  std::vector<json::Node> elements = json::Children(member);
  for (json::Node& element : elements) element.name = member.name + "[]";
  return elements;
}

std::string OptionalText(const json::Node& member) {
  if (member.has_value() && !member.is_string()) {
    Fail("{} must be a string or null", Quoted(member.name));
  }
  return member.Text();
}

std::vector<std::string> OptionalTexts(const json::Node& member) {
  std::vector<std::string> texts;
  for (const json::Node& element : OptionalArray(member)) {
    if (!element.is_string()) Fail("{} must hold strings", Quoted(member.name));
    texts.push_back(element.Text());
  }
  return texts;
}

std::optional<TableName> TableNamed(const json::Node& space, const json::Node& name) {
  TableName table{OptionalText(space), OptionalText(name)};
  return table.name.empty() ? std::nullopt : std::optional(std::move(table));
}

json::Node OnlyRow(const json::Node& list) {
  std::vector<json::Node> rows = OptionalArray(list);
  return rows.empty() ? json::Node() : std::move(rows.front());
}

void SetOverlaidRows(const json::Object& data, const json::Object& old, Change& change) {
  if (change.operation == Operation::kDelete) {
    change.before = data;
    change.coverage = Schema::Coverage::kPartial;
  } else {
    change.after = data;
  }
  if (change.operation == Operation::kUpdate) {
    change.before = old;
    change.old_row_lacks = Change::Lack::kUnchanged;
  }
}

bool RebuildsKey(const Encoding& out, const std::vector<std::string>& listed) {
  return out.projection().key_replaced || std::ranges::any_of(listed, [&](const std::string& name) {
           return out.layout().column_named.contains(name) && out.Output(name).dropped;
         });
}

ParallelArrays::ParallelArrays(const json::Object& holder,
                               std::span<const std::string_view> members)
    : members_(members), names_(OptionalTexts(holder[members[0]])) {
  for (const std::string_view name : members.subspan(1)) {
    const json::Node& array = holder[name];
    const size_t size = OptionalArray(array).size();
    if (size != names_.size() && (array.has_value() || name == members[1])) {
      Fail("{} has {} elements, but {} has {}", Quoted(members[0]), names_.size(), Quoted(name),
           size);
    }
  }
  const json::Node& values = holder[members[1]];
  row_ = json::Object(names_.empty() ? json::Node() : values, Named(values));
}

bool ParallelArrays::Has(const json::Node& member) const {
  return std::ranges::find(members_, member.name) != members_.end();
}

std::vector<json::Node> ParallelArrays::Named(const json::Node& array) const {
  std::vector<json::Node> elements = json::Children(array);
  for (size_t i = 0; i < elements.size(); ++i) elements[i].name = names_[i];
  return elements;
}

}  // namespace tailrace
