#include "transform/stream_maps/flattening.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <map>
#include <memory>

#include "config/fields.h"
#include "expr/functions/characters.h"
#include "expr/json_value.h"
#include "json/node.h"
#include "json/strings.h"
#include "kernels/json.h"
#include "model/revealed.h"
#include "model/value.h"
#include "transform/cell_value.h"
#include "transform/stream_maps/outline.h"

namespace tailrace::stream_maps {
namespace {

using Fate = Outline::Fate;
using Kind = Type::Kind;

// A row reveals a path, written as its names, after one of these.
constexpr char kOpens = 'o';
constexpr char kHoldsValue = 'v';

// `postal_address` is `pa`, and `telemetry` is `tel`.
std::string Shortened(std::string_view name) {
  std::string initials;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool starts_word = i == 0 || (name[i] == '_' && i + 1 < name.size());
    if (starts_word && i > 0) ++i;
    if (starts_word || name[i] < 'a' || name[i] > 'z') initials += name[i];
  }
  if (expr::CountCharacters(initials) < 2) {
    initials = name.substr(0, expr::OffsetOfCharacter(name, 3));
  }
  for (char& c : initials) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
  return initials;
}

std::vector<std::string> PartsOf(std::string_view path) {
  std::vector<std::string> parts;
  while (!path.empty()) parts.emplace_back(TakeName(path));
  return parts;
}

// A column, as it is before flattening.
struct Source {
  BoundColumn column;
  Outline outline;
  size_t depth;

  // Its JSON, if that could be nested.
  [[nodiscard]] std::string_view Json(const Cell& cell, Arena& arena) const {
    const bool in_text = column.type.kind == Kind::kJsonInText && outline.fate == Fate::kOpened;
    return in_text && cell.state == Cell::State::kValue ? ValueText(cell, column.type, arena)
                                                        : cell.json();
  }

  [[nodiscard]] bool Opens(std::string_view json, const Outline& part, size_t level) const {
    if (level == depth || part.fate == Fate::kKept) return false;
    return json.front() == '{' || (json.front() == 'n' && part.fate == Fate::kOpened);
  }

  // Calls `visit(path, json, outline)` for each value that is not opened.
  template <typename Visit>
  void Walk(std::string_view json, const Outline& part, size_t level, std::string& path,
            const Visit& visit) const {
    if (!Opens(json, part, level)) {
      visit(path, json, part);
      return;
    }
    if (json.front() != '{') return;
    static thread_local std::deque<std::vector<kernels::JsonMember>> lists;
    if (lists.size() <= level) lists.resize(level + 1);
    kernels::ListMembers(json.data(), lists[level]);
    for (const auto& [quoted, value, name_escaped, value_escaped] : lists[level]) {
      const std::string unescaped = name_escaped ? json::Node{quoted}.Text() : "";
      const std::string_view name = name_escaped ? unescaped : quoted.substr(1, quoted.size() - 2);
      const size_t size = path.size();
      AppendName(name, path);
      Walk(value, part.Member(name), level + 1, path, visit);
      path.resize(size);
    }
  }
};

using Sources = std::vector<Source>;

// An update's other image may be an object where this one is not.
bool HasOpenNeighbour(const Source& source, const Batch& batch, size_t place) {
  const auto is_open = [&](size_t other) {
    if (other >= batch.selection.size()) return false;
    const uint32_t row = batch.selection[other];
    const Cell& cell = batch.at(source.column.cell, row);
    return batch.extras[row].line == batch.extras[batch.selection[place]].line &&
           cell.state == Cell::State::kValue && cell.json().starts_with('{');
  };
  return is_open(place - 1) || is_open(place + 1);
}

void Probe(const Sources& sources, Batch& batch, Workspace& workspace) {
  std::string names;
  std::string path;
  const auto reveal = [&](std::string_view entry, auto&&... /*rest*/) { AppendName(entry, names); };
  for (size_t place = 0; place < batch.selection.size(); ++place) {
    const uint32_t row = batch.selection[place];
    names.clear();
    for (const Source& source : sources) {
      const Cell& cell = batch.at(source.column.cell, row);
      if (!cell.known() || cell.absent) continue;
      const std::string_view json = source.Json(cell, workspace.arena);
      const bool opens = source.Opens(json, source.outline, 0);
      if (!opens && !cell.is_nested() &&
          (cell.state == Cell::State::kNull ||
           (source.outline.fate != Fate::kOpened && !HasOpenNeighbour(source, batch, place)))) {
        continue;
      }
      path.assign(1, kOpens);
      AppendName(source.column.name, path);
      if (opens) reveal(path);
      path.front() = kHoldsValue;
      source.Walk(json, source.outline, 0, path, reveal);
    }
    batch.extras[row].revealed = workspace.arena.Copy(names);
  }
}

Type FlatType(Type type) {
  if (type.kind >= Kind::kJson) return {};
  return TypeOfKinds(KindsOfType(type), BytesAs::kBase64);
}

Cell FlatCell(std::string_view json, Type type, Workspace& workspace) {
  Cell cell{.state = json.front() == 'n' ? Cell::State::kNull : Cell::State::kValue};
  cell.Replace(json, json.front() == '"' && json.find('\\') != std::string_view::npos);
  const bool is_encoded = type.is_logical() && type.kind < Kind::kJson;
  if (!cell.is_nested() && !is_encoded) return cell;
  workspace.scratch.Rewind();
  expr::Context context(workspace.scratch);
  expr::Value value = ValueOfCell(cell, is_encoded ? type : Type(), context);
  if (value.has_items()) {
    expr::TextBuilder text(context);
    expr::WriteJson(value, text, /*ascii=*/true);
    value = text.Finish();
  }
  return CellOfValue(value, BytesAs::kBase64, context, workspace);
}

// Fills the cells for one column's paths.
struct Spreader {
  void operator()(Batch& batch, Workspace& workspace) const {
    std::string path;
    AppendName(source->column.name, path);
    const auto write = [&](uint32_t row, const Cell& whole) {
      source->Walk(source->Json(whole, workspace.arena), source->outline, 0, path,
                   [&](std::string_view at, std::string_view json, const Outline& part) {
                     const auto cell = cells.find(at);
                     if (cell == cells.end()) return;
                     batch.at(cell->second, row) = FlatCell(json, part.type, workspace);
                   });
    };
    for (const uint32_t row : batch.selection) {
      const Cell& whole = batch.at(source->column.cell, row);
      const Cell lack = whole.known() ? AbsentCell() : UnknownLike(whole);
      for (const auto& [at, cell] : cells) batch.at(cell, row) = lack;
      try {
        if (whole.known() && !whole.absent) write(row, whole);
      } catch (const Error& error) {
        workspace.FailRow(batch.routes[row], source->column.name, error.what());
        path.resize(sizeof(uint32_t) + source->column.name.size());
      }
    }
  }

  std::shared_ptr<const Source> source;
  NameMap<uint32_t> cells;  // By path.
};

// What the schema and the row say that one column becomes.
struct Spread {
  bool opens = false;
  std::vector<std::string> paths;
};

void AddDeclared(const Outline& outline, std::string path, Spread& spread) {
  AppendName(outline.name, path);
  if (outline.fate != Fate::kOpened) spread.paths.push_back(path);
  for (const Outline& member : outline.members) AddDeclared(member, path, spread);
}

class Flattener {
 public:
  Flattener(const Flattening& settings, Binder& binder,
            const std::function<bool(std::string_view)>& is_removed)
      : settings_(settings), binder_(binder), is_removed_(is_removed) {}

  void Bind() {
    const std::vector<ColumnIndex> columns = binder_.RowColumns();
    std::vector<Outline> outlines = OutlinesOf(columns, settings_.depth(), binder_);
    const auto sources = std::make_shared<Sources>();
    for (size_t i = 0; i < columns.size(); ++i) {
      sources->push_back(
          {binder_.Read(columns[i], "flattened"), std::move(outlines[i]), settings_.depth()});
    }
    std::map<std::string, Spread, std::less<>> spreads = Declared(*sources);
    for (const std::string& entry : binder_.Reveal(
             [sources](Batch& batch, Workspace& space) { Probe(*sources, batch, space); })) {
      const std::string path = entry.substr(1);
      Spread& spread = spreads[PartsOf(path).front()];
      spread.opens |= entry.front() == kOpens;
      if (entry.front() == kHoldsValue) spread.paths.push_back(path);
    }
    for (const Source& source : *sources) {
      if (!spreads.contains(source.column.name)) names_.emplace(source.column.name, "");
    }
    for (const Source& source : *sources) {
      if (const auto spread = spreads.find(source.column.name); spread != spreads.end()) {
        Replace({sources, &source}, spread->second);
      } else {
        Keep(source);
      }
    }
    for (Pending& column : pending_) Define(column);
    if (key_ != binder_.projection().key) binder_.ReplaceKey(key_, /*never_reused=*/true);
  }

 private:
  // A column of the flat row. All are defined once all old ones have been read and dropped.
  struct Pending {
    ColumnIndex column;
    std::optional<Binder::Definition> definition;
    const Outline* outline = nullptr;
    bool moves = true;
  };

  // Sparse rows have only the members that they show.
  [[nodiscard]] std::map<std::string, Spread, std::less<>> Declared(const Sources& sources) const {
    const Schema& schema = binder_.schema();
    const bool lists_all = schema.announces || schema.coverage != Schema::Coverage::kSparse;
    std::map<std::string, Spread, std::less<>> spreads;
    for (const auto& [column, outline, depth] : sources) {
      const bool is_opened = outline.fate == Fate::kOpened;
      const bool is_renamed = settings_.NameOf({&column.name, 1}) != column.name;
      const bool is_nested = column.type.kind == Kind::kJson && !binder_.schema().json_schema &&
                             column.type.spelling != Type::Spelling::kPostgres && lists_all &&
                             !binder_.MembersOf(column.index).empty();
      if (is_opened ? !lists_all : !is_renamed && !is_nested) continue;
      spreads[column.name].opens = is_opened;
      AddDeclared(outline, {}, spreads[column.name]);
    }
    return spreads;
  }

  void Keep(const Source& source) {
    if (has_moved_) pending_.push_back({source.column.index});
    if (source.outline.json_schema.empty()) return;
    binder_.Describe(source.column.index).json_schema = source.outline.json_schema;
  }

  [[nodiscard]] bool IsRemoved(std::span<const std::string> parts) const {
    for (size_t size = 2; size <= parts.size(); ++size) {
      if (is_removed_(settings_.NameOf(parts.first(size))) ||
          is_removed_(fmt::to_string(fmt::join(parts.first(size), ".")))) {
        return true;
      }
    }
    return parts.size() == 1 && is_removed_(settings_.NameOf(parts));
  }

  void Replace(std::shared_ptr<const Source> source, const Spread& spread) {
    const BoundColumn& whole = source->column;
    Formula formula{.may_be_absent = true};
    binder_.AddInput(whole.index, formula);
    Spreader spreader{source};
    bool stays = false;
    for (const std::string& path : spread.paths) {
      const std::vector<std::string> parts = PartsOf(path);
      const std::string name = settings_.NameOf(parts);
      if (spreader.cells.contains(path) || (name != whole.name && IsRemoved(parts))) continue;
      if (!names_.emplace(name, path).second) {
        binder_.Refuse(fmt::format("two properties flatten to the name {}", Quoted(name)));
        continue;
      }
      const Outline* outline = &source->outline;
      for (const std::string& part : std::span(parts).subspan(1)) outline = &outline->Member(part);
      const uint32_t cell = spreader.cells[path] = binder_.NewCell();
      const ColumnIndex column = binder_.Named(name);
      stays |= column == whole.index;
      binder_.NoteAsMember(column, whole.index);
      has_moved_ |= column != whole.index;
      if (parts.size() == 1) std::ranges::replace(key_, whole.index, column);
      Formula own = formula;
      own.may_be_absent = !binder_.schema().announces;
      pending_.push_back({column,
                          Binder::Definition{cell, FlatType(outline->type), std::move(own),
                                             "flat " + binder_.RuleOf(whole.index)},
                          outline, has_moved_});
    }
    binder_.Add(std::move(spreader));
    if (!stays) binder_.Drop(whole.index);
  }

  void Define(Pending& flat) {
    if (flat.definition) {
      const bool is_new = !binder_.Has(flat.column);
      Projection::Output& output = binder_.Define(flat.column, std::move(*flat.definition));
      output.json_schema = flat.outline->json_schema;
      output.newly_required = is_new && flat.outline->required;
    }
    if (flat.moves) binder_.MoveToEnd(flat.column);
  }

  const Flattening& settings_;
  Binder& binder_;
  const std::function<bool(std::string_view)>& is_removed_;
  std::vector<ColumnIndex> key_ = binder_.projection().key;
  NameMap<std::string> names_;
  std::vector<Pending> pending_;
  bool has_moved_ = false;  // A new column has come, so those after it must follow it.
};

}  // namespace

void Flattening::Declare(config::Options& options) {
  options.Optional("flattening_enabled", config::Flag(enabled_),
                   "Makes columns of the members of objects, after the map.");
  options.Optional("flattening_max_depth", config::Integer(depth_, 0, 1'000'000'000),
                   "How many levels are opened. It is needed with flattening.");
  options.Optional("flattening_max_key_length", config::Integer(longest_name_, 1, 1'000'000'000),
                   "A name of this length is shortened.");
  options.Optional("flattening_separator", config::Text(separator_),
                   "What stands between the parts of a name.");
}

void Flattening::Validate(const config::Options& options) const {
  if (enabled_ && !options.Given("flattening_max_depth")) {
    options.Report("flattening_enabled", "flattening needs flattening_max_depth");
  }
}

std::string Flattening::NameOf(std::span<const std::string> path) const {
  std::vector<std::string> parts(path.begin(), path.end());
  size_t length = expr::CountCharacters(fmt::to_string(fmt::join(parts, separator_)));
  for (std::string& part : parts) {
    if (length < longest_name_) break;
    length -= expr::CountCharacters(part);
    part = Shortened(part);
    length += expr::CountCharacters(part);
  }
  return fmt::to_string(fmt::join(parts, separator_));
}

void Flattening::Bind(Binder& binder,
                      const std::function<bool(std::string_view)>& is_removed) const {
  Flattener(*this, binder, is_removed).Bind();
}

}  // namespace tailrace::stream_maps
