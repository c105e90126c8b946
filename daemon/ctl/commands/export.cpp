#include <utility>
#include <vector>

#include "daemon/ctl/commands/commands.hpp"
#include "daemon/ctl/commands/export_format.hpp"
#include "daemon/ctl/commands/nodes.hpp"
#include "daemon/ctl/output.hpp"
#include "datatree/path.hpp"

namespace zabd::ctl {
namespace {

constexpr std::size_t page_bytes = std::size_t{64} << 10U;

/// Gathers the nodes of a listing.
struct Export {
  /// The nodes' lines. As one string they would be copied again and again as it grew.
  std::vector<std::string> pages;
  std::size_t nodes = 0;
  std::size_t ephemeral = 0;
  /// Nodes that a parent counts among its children, or the root, and that have not been listed.
  std::size_t unreadable = 1;

  void take(json::value& node) {
    const std::string_view path = node.at("path").as_string();
    const bool reserved = datatree::is_within(path, datatree::reserved_path);
    if (reserved && path != datatree::reserved_path) return;
    unreadable += reserved ? 0 : number_at(node.at("stat"), "num_children");
    --unreadable;
    if (is_built_in(path)) return;
    if (node.at("stat").at("ephemeral").as_bool()) {
      ++ephemeral;
      return;
    }
    const std::string_view data = node.as_object().contains("data") ? "data" : "data_base64";
    json::object line(2, node.storage());
    line.emplace("path", path);
    line.emplace(data, std::move(node.at(data)));
    if (pages.empty() || pages.back().size() >= page_bytes) pages.emplace_back();
    pages.back() += json_line(serialized(std::move(line)));
    ++nodes;
  }
};

/// Takes the nodes as they arrive, so that the listing is never held whole.
class ExportReader : public BodyReader {
 public:
  void start_over() override {
    found = {};
    left_over_ = 0;
  }

  void take_from(std::string& body) override {
    // A large node is not parsed anew for every packet of it.
    if (body.size() < 2 * left_over_) return;
    left_over_ = for_each_whole_node(body, [this](json::value& node) { found.take(node); }).size();
    body.erase(0, body.size() - left_over_);
  }

  Export found;

 private:
  std::size_t left_over_ = 0;
};

}  // namespace

void export_nodes(const Context& context, const ReadOptions& options) {
  const std::string root = node_path(options.path);
  if (datatree::is_within(root, datatree::reserved_path)) {
    throw bad_input("{} holds locks and services, which are not exported", datatree::reserved_path);
  }
  ExportReader reader;
  const Reply reply = read_node(context, options, "recursive", &reader);
  Export& found = reader.found;
  for_each_node(reply.body, [&](json::value& node) { found.take(node); });
  if (found.unreadable > 0 && !options.skip_unreadable) {
    throw Failure(
        "no_auth",
        fmt::format("ACLs hide {} under {}; use --user or --token-file, or else --skip-unreadable",
                    counted(found.unreadable, "subtree"), root));
  }
  print_json(serialized(
      json::object{{"zabd_export", export_format}, {"root", root}, {"zxid", reply.zxid}}));
  for (const std::string& page : found.pages) print_bytes(page);
  print_json(serialized(json::object{{"end", true}, {"nodes", found.nodes}}));
  if (found.ephemeral > 0)
    notify(fmt::format("left out {}", counted(found.ephemeral, "ephemeral node")));
  if (found.unreadable > 0)
    notify(fmt::format("left out {}", counted(found.unreadable, "unreadable subtree")));
}

}  // namespace zabd::ctl
