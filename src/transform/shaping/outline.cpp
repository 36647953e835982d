#include "transform/shaping/outline.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "json/strings.h"
#include "kernels/json.h"
#include "transform/stream_maps/property_schema.h"

namespace tailrace::shaping {
namespace {

using Fate = Outline::Fate;
using stream_maps::AllowsNull;
using stream_maps::BranchesOf;
using stream_maps::Keyword;
using stream_maps::Nullable;
using stream_maps::PropertySchema;
using stream_maps::TypesOf;
using stream_maps::WithType;

// A schema can refer to itself, or to one part many times over.
constexpr size_t kMostReferences = 10'000;

std::set<std::string> RequiredBy(const json::Node& schema) {
  std::set<std::string> names;
  for (const json::Node& name : json::Children(Keyword(schema, "required"))) {
    names.insert(name.Text());
  }
  return names;
}

bool IsNested(std::string_view type) { return type == "object" || type == "array"; }

class SchemaReader {
 public:
  SchemaReader(std::string_view root, bool as_text) : root_(root), as_text_(as_text) {}

  [[nodiscard]] const json::Node& root() const { return root_.node(); }

  // `in_nullable` is whether a parent may be null.
  void Read(const json::Node& given, size_t depth, bool in_nullable, Outline& outline) {
    const json::Node schema = Resolve(given);
    std::vector<json::Node> branches =
        TypesOf(schema).empty() ? BranchesOf(schema) : std::vector<json::Node>();
    for (json::Node& branch : branches) branch = Resolve(branch);
    const bool nullable =
        in_nullable || AllowsNull(schema) || std::ranges::any_of(branches, AllowsNull);
    std::erase_if(branches, [](auto& b) { return TypesOf(b) == std::vector<std::string>{"null"}; });
    const json::Node& sole = branches.size() == 1 ? branches.front() : schema;

    const std::vector<json::Node> properties = json::Children(Keyword(sole, "properties"));
    const std::vector<std::string> types = TypesOf(sole);
    if (!as_text_) outline.json_schema = in_nullable ? Nullable(schema.raw) : schema.raw;
    // A schema that holds itself would give columns without end.
    const bool recurs = std::ranges::count(open_, sole.raw.data()) > 0;
    if (depth > 0 && !properties.empty() && !recurs && open_.size() < kernels::kUsualJsonDepth &&
        (types.empty() || std::ranges::count(types, "object") > 0)) {
      outline.fate = Fate::kOpened;
      const std::set<std::string> required = RequiredBy(sole);
      open_.push_back(sole.raw.data());
      for (const json::Node& property : properties) {
        Outline& member = outline.members.emplace_back(Outline{property.name});
        member.required = outline.required && !nullable && required.contains(property.name);
        Read(property, depth - 1, nullable, member);
      }
      open_.pop_back();
      return;
    }
    outline.fate = Fate::kKept;
    if (!as_text_) {
      const json::Node items = Keyword(sole, "items");
      outline.is_array = depth > 0 && items.is_object() && !recurs;
      open_.push_back(sole.raw.data());
      if (outline.is_array) Read(items, depth - 1, false, outline.each.emplace_back());
      open_.pop_back();
      return;
    }
    outline.json_schema = Flat(sole, branches, nullable);
    if (in_nullable) outline.json_schema = Nullable(outline.json_schema);
  }

 private:
  json::Node Resolve(json::Node schema) {
    for (std::string path; (path = Keyword(schema, "$ref").Text()).starts_with('#');) {
      if (++references_ > kMostReferences) return {};
      schema = root();
      for (size_t at = path.find('/'); at != std::string::npos;) {
        const size_t next = path.find('/', at + 1);
        schema = Keyword(schema, path.substr(at + 1, next - at - 1));
        at = next;
      }
    }
    return schema;
  }

  // That of a value that is not opened, and so is text if it is nested.
  static std::string Flat(const json::Node& schema, const std::vector<json::Node>& branches,
                          bool nullable) {
    std::vector<std::string> types = TypesOf(schema);
    for (const json::Node& branch : branches) {
      std::ranges::copy(TypesOf(branch), std::back_inserter(types));
    }
    if (std::ranges::any_of(types, IsNested)) {
      std::vector<std::string_view> names = {R"("string")"};
      for (const std::string_view other : {R"("integer")", R"("number")", R"("boolean")"}) {
        if (std::ranges::count(types, other, json::Quote) > 0) names.push_back(other);
      }
      if (nullable) names.emplace_back(R"("null")");
      return names.size() == 1 ? R"({"type":"string"})"
                               : fmt::format(R"({{"type":[{}]}})", fmt::join(names, ","));
    }
    if (types.empty() && !Keyword(schema, "enum").exists() && !Keyword(schema, "const").exists()) {
      return R"({"type":["null","string"]})";
    }
    const json::Node type = Keyword(schema, "type");
    if (branches.size() != 1 || !nullable) return std::string(schema.raw);
    return type.is_string() ? WithType(schema, fmt::format(R"(["null",{}])", type.raw))
                            : Nullable(schema.raw);
  }

  PropertySchema root_;
  bool as_text_;
  size_t references_ = 0;
  std::vector<const char*> open_;  // The schemas of the objects around the one that is read.
};

Outline Declared(std::string_view name, Type type, Reach reach) {
  const bool may_open = !reach.as_text && (type.kind == Type::Kind::kJson);
  return {
      .name = std::string(name), .fate = may_open ? Fate::kUndeclared : Fate::kKept, .type = type};
}

// Of a schema block, or of the paths in `types`. `path` is what follows the parent's own.
void AddMember(std::string_view path, Type type, Reach reach, Outline* parent) {
  for (; reach.depth > 0; --reach.depth) {
    while (parent->is_array) parent = &parent->each.front();
    if (!MayHoldObject(parent->type)) return;
    if (path == Column::kElements || path == ".") {
      parent->is_array = path != ".";
      parent->each = {Declared("", type, reach)};
      return;
    }
    const size_t end = std::min(path.find('.', 1), path.size());
    std::string_view name = path.substr(1, end - 1);
    if (end == path.size() && name.ends_with(Column::kElements)) {
      name.remove_suffix(Column::kElements.size());
    }
    path.remove_prefix(1 + name.size());
    parent->fate = Fate::kOpened;
    auto member = std::ranges::find(parent->members, name, &Outline::name);
    if (member == parent->members.end()) {
      member = parent->members.insert(member, Declared(name, path.empty() ? type : Type(), reach));
    }
    if (path.empty()) {
      member->type = type;
      return;
    }
    parent = &*member;
  }
}

const Outline kUndeclared;

}  // namespace

const Outline& Outline::Element() const {
  if (is_array) return each.front();
  return fate == Fate::kOpened ? *this : kUndeclared;
}

const Outline& Outline::Member(std::string_view member) const {
  const auto found = std::ranges::find(members, member, &Outline::name);
  if (found != members.end()) return *found;
  return is_array || each.empty() ? kUndeclared : each.front();
}

std::vector<Outline> OutlinesOf(const std::vector<ColumnIndex>& columns, Reach reach,
                                const Binder& binder) {
  SchemaReader reader(binder.schema().json_schema ? *binder.schema().json_schema : "",
                      reach.as_text);
  const std::set<std::string> required = RequiredBy(reader.root());
  std::vector<Outline> outlines;
  for (const ColumnIndex index : columns) {
    const Projection::Output& column = binder.projection().columns[index];
    Outline& outline = outlines.emplace_back(Outline{.name = column.name, .type = column.type});
    if (column.emptied || (column.retyped && !column.formula)) continue;
    if (!column.json_schema.empty()) {
      outline.required = required.contains(column.name);
      reader.Read(PropertySchema(column.json_schema).node(), reach.depth, false, outline);
    }
    const std::span<const Column::Member> members = binder.MembersOf(index);
    // Only the catalog has said that it is an array, and a database's own holds no objects.
    if (members.empty() && !column.formula && index < binder.schema().columns.size() &&
        !binder.schema().columns[index].members.empty()) {
      AddMember(Column::kElements, Type(), reach, &outline);
    }
    for (const auto& [path, type] : members) {
      AddMember(std::string_view(path).substr(column.name.size()), type, reach, &outline);
    }
  }
  return outlines;
}

}  // namespace tailrace::shaping
