#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "daemon/config/strict_json.hpp"
#include "daemon/ctl/commands/commands.hpp"
#include "daemon/ctl/commands/export_format.hpp"
#include "daemon/ctl/commands/nodes.hpp"
#include "daemon/ctl/input.hpp"
#include "daemon/ctl/output.hpp"
#include "datatree/limits.hpp"
#include "datatree/path.hpp"

namespace zabd::ctl {
namespace {

/// Small enough that other clients do not notice an import.
constexpr std::size_t batch_ops = 1'000;
constexpr std::size_t batch_bytes = std::size_t{1} << 20U;
/// Members remember each keyed result for ten minutes, in a table that all clients share. A larger
/// import goes without keys, since a repeated put only raises a version.
constexpr std::size_t largest_keyed_import = 100'000;

/// Checks a whole export, and turns it into transactions.
class ImportPlan {
 public:
  struct Batch {
    /// Separated by commas.
    std::string ops;
    std::size_t size = 0;
  };

  explicit ImportPlan(const ImportOptions& options) {
    if (options.to) destination = node_path(*options.to);
    const std::string text = read_text(options.file);
    std::size_t number = 1;
    for (std::string_view rest = text; !rest.empty(); ++number) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      try {
        if (!trimmed(line).empty()) take_line(line);
      } catch (const Failure& failure) {
        throw bad_input("{}, line {}: {}; nothing was imported", input_name(options.file), number,
                        failure.what());
      }
    }
    if (!ended_) {
      throw bad_input(
          "{} {}; nothing was imported", input_name(options.file),
          root_ ? "is cut short: its last line, {\"end\":true}, is missing" : "is empty");
    }
  }

  std::optional<std::string> destination;
  std::vector<Batch> batches;
  std::size_t nodes = 0;

 private:
  [[nodiscard]] json::value parse_line(std::string_view text) const {
    try {
      return config::parse_strict_json(text, text.size());
    } catch (const config::JsonError& error) {
      throw bad_input("{} at column {}{}", error.what(), error.column,
                      root_ ? "" : ", so this is not a file from zabctl export");
    }
  }

  void take_line(std::string_view text) {
    json::value line = parse_line(text);
    if (!root_) return take_head(line);
    if (ended_) throw bad_input("there is more after the end");
    if (!line.is_object()) throw bad_input("it is not a JSON object");
    if (line.get_object().contains("end")) return take_end(line);
    take_node(line);
  }

  void take_head(const json::value& head) {
    const std::string format = cell_at(head, "zabd_export");
    if (format == "-") throw bad_input("this is not a file from zabctl export");
    if (format != std::to_string(export_format)) {
      throw bad_input("format {} needs a newer zabctl", format);
    }
    root_ = path_at(head, "root");
    if (!destination) destination = root_;
  }

  /// The count may be left out of a file that is edited by hand.
  void take_end(const json::value& end) {
    const std::string count = cell_at(end, "nodes");
    if (count != "-" && count != std::to_string(paths_.size())) {
      throw bad_input("it counts {} nodes, but the file has {}", count, paths_.size());
    }
    ended_ = true;
  }

  void take_node(json::value& node) {
    check_fields(node.get_object());
    const std::string source = path_at(node, "path");
    if (!datatree::is_within(source, *root_)) throw bad_input("{} is not under {}", source, *root_);
    const std::size_t known = paths_.size();
    paths_.insert(paths_.end(), source);  // An export is nearly sorted.
    if (paths_.size() == known) throw bad_input("{} appears twice", source);
    if (data_in(node).size() > datatree::limits::value_bytes) {
      throw bad_input("the value exceeds the limit of {} bytes", datatree::limits::value_bytes);
    }
    const std::string path = node_path(moved(source));
    if (is_built_in(path)) return notify(fmt::format("skipping {}, which is zabd's own", path));
    node.get_object()["path"] = path;
    node.get_object()["op"] = "put";
    add(serialized(node));
  }

  static void check_fields(const json::object& node) {
    for (const auto& field : node) {
      const std::string name = field.key();
      if (name != "path" && name != "data" && name != "data_base64") {
        throw bad_input("the field '{}' is none of path, data and data_base64", name);
      }
      if (!field.value().is_string()) throw bad_input("'{}' must be a string", name);
    }
    if (node.contains("data") && node.contains("data_base64")) {
      throw bad_input("it has both 'data' and 'data_base64'");
    }
  }

  static std::string path_at(const json::value& line, std::string_view key) {
    if (!line.as_object().contains(key)) throw bad_input("'{}' is missing", key);
    return node_path(cell_at(line, key));
  }

  [[nodiscard]] std::string moved(std::string_view source) const {
    std::string path = *destination;
    if (source != *root_)
      datatree::append_name(path, source.substr(datatree::child_offset(*root_)));
    return path;
  }

  void add(const std::string& op) {
    if (batches.empty() || batches.back().size == batch_ops ||
        batches.back().ops.size() + op.size() > batch_bytes) {
      batches.emplace_back();
    }
    Batch& batch = batches.back();
    batch.ops.append(batch.size++ == 0 ? "" : ",").append(op);
    ++nodes;
  }

  std::optional<std::string> root_;
  std::set<std::string> paths_;
  bool ended_ = false;
};

void carry_out(const ImportPlan& plan, Client& client) {
  std::size_t written = 0;
  for (const ImportPlan::Batch& batch : plan.batches) {
    try {
      client.call({.method = "POST",
                   .target = Target("/v1/txn"),
                   .body = fmt::format(R"({{"ops":[{}]}})", batch.ops),
                   .keyed = plan.nodes <= largest_keyed_import});
    } catch (const Failure& failure) {
      throw failure.saying(
          fmt::format("{}; the import stopped after {} of {}, and can safely be run again",
                      failure.what(), written, counted(plan.nodes, "node")));
    }
    written += batch.size;
  }
}

}  // namespace

void import_nodes(const Context& context, const ImportOptions& options) {
  const ImportPlan plan(options);
  if (datatree::is_within(*plan.destination, datatree::reserved_path)) {
    throw bad_input("{} holds locks and services, and is read-only", datatree::reserved_path);
  }
  Client client(context.client);
  if (!options.dry_run) carry_out(plan, client);
  if (context.json) {
    return print_json(serialized(json::object{
        {"root", *plan.destination}, {"nodes", plan.nodes}, {"dry_run", options.dry_run}}));
  }
  print_line(fmt::format("{} {} into {}", options.dry_run ? "would import" : "imported",
                         counted(plan.nodes, "node"), *plan.destination));
}

}  // namespace zabd::ctl
