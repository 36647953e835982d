#include "transform/scopes.h"

#include <algorithm>

#include "expr/json_value.h"
#include "model/value.h"

namespace tailrace {
namespace {

using expr::Value;

Value Int(uint64_t number) { return Value::Int(static_cast<int64_t>(number)); }

Value Metadata(std::string_view field, const FileFacts& file, expr::Context& context) {
  if (field == "name") return context.Text(file.path.filename().native());
  if (field == "path") return context.Text(file.path.parent_path().native());
  if (field == "absolutePath") return context.Text(file.path.native());
  if (field == "uri") return context.Text("file:" + file.path.native());
  if (field == "lastModified") return Value::Int(file.modified);
  if (field == "hash") return Int(file.checksum());
  return Int(field == "inode" ? file.inode : file.size);
}

Value Offset(std::string_view field, uint32_t line, Whereabouts& here) {
  if (field == "timestamp") return Value::Int(here.read_at);
  if (field == "rows") return Int(here.lines_in_file + line + 1);
  std::vector<uint32_t>& starts = here.line_starts;
  if (starts.empty()) starts.push_back(0);
  while (starts.size() < line + 2) starts.push_back(here.text.find('\n', starts.back()) + 1);
  if (field == "size") return Int(starts[line + 1] - starts[line]);
  return Int(here.bytes_in_file + starts[field == "startPosition" ? line : line + 1]);
}

// These hold another row's key, as the source had it.
bool RepeatsKey(std::string_view header) {
  return header == "__debezium.oldkey" || header == "__debezium.newkey";
}

}  // namespace

Value ValueOfOrigin(const expr::Input& input, uint32_t line, Whereabouts& whereabouts,
                    expr::Context& context) {
  if (input.scope == expr::Input::Scope::kOffset) return Offset(input.name, line, whereabouts);
  return whereabouts.file ? Metadata(input.name, *whereabouts.file, context) : Value();
}

bool CountsMessages(const expr::Input& input) {
  return input.scope == expr::Input::Scope::kOffset && input.name != "timestamp" &&
         input.name != "size";
}

expr::Kinds KindsOfScope(const expr::Input& input) {
  using enum expr::Input::Scope;
  switch (input.scope) {
    case kColumn:
    case kVariable:
      return expr::kAnyKind;
    case kRow:
    case kHeaders:
    case kError:
      return expr::kDictKind;
    case kPartition:
    case kTimestamp:
    case kOffset:
      return expr::kIntKinds | expr::kNoneKind;
    case kMetadata:
      return input.name == "name" || input.name == "uri" || input.name == "path" ||
                     input.name == "absolutePath"
                 ? expr::kTextKind
                 : expr::kIntKinds;
    default:
      return expr::kTextKind | expr::kNoneKind;
  }
}

Value ValueOfKey(const Cell& key, expr::Context& context) {
  if (key.state == Cell::State::kNull) return Value::None();
  return Value::Text(key.is_string() ? StringContent(key, context.arena()) : key.json());
}

Value ValueOfHeaders(const Cell& headers, std::span<const Value> added, expr::Context& context) {
  expr::ListBuilder pairs(context);
  const Value own = expr::FromJson(headers.json(), context);
  if (own.is(Value::Kind::kDict)) {
    pairs.Append(own.items());
  } else if (own.has_items()) {
    for (const Value pair : own.items()) pairs.Append(pair.items());
  }
  pairs.Append(added);
  const std::span<const Value> all = pairs.items();
  expr::ListBuilder dict(context);
  for (size_t first = 0; first < all.size(); first += 2) {
    const std::string_view name = all[first].chars();
    context.Spend(all.size());
    if (RepeatsKey(name) || expr::MemberOf(dict.Finish(Value::Kind::kDict), name).given()) continue;
    expr::ListBuilder values(context);
    for (size_t i = first; i < all.size(); i += 2) {
      if (all[i].chars() == name) values.Add(all[i + 1]);
    }
    dict.Add(all[first]);
    dict.Add(values.Finish());
  }
  return dict.Finish(Value::Kind::kDict);
}

}  // namespace tailrace
