#include "daemon/ctl/commands/nodes.hpp"

#include <algorithm>
#include <vector>

#include <fmt/chrono.h>
#include <unistd.h>

#include "daemon/ctl/client/client.hpp"
#include "daemon/ctl/client/json.hpp"
#include "daemon/ctl/commands/commands.hpp"
#include "daemon/ctl/input.hpp"
#include "daemon/ctl/output.hpp"
#include "datatree/limits.hpp"

namespace zabd::ctl {
namespace {

/// More than a member takes, so that its own limit is the one that speaks.
constexpr std::size_t largest_transaction_file = 2 * datatree::limits::transaction_bytes;

/// Puts the zxid of the state that was read into the reply's object, for `watch --after`.
void print_with_zxid(const Reply& reply) {
  print_bytes(fmt::format(R"({{"zxid":{},)", reply.zxid));
  print_json(std::string_view(reply.body).substr(1));
}

void print_stat(const json::value& stat) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& field : stat.as_object()) {
    const std::string name = field.key();
    std::string text = cell_at(stat, name);
    if (name == "ctime" || name == "mtime") {
      const auto time = field.value().to_number<std::time_t>();
      text = fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(time / 1'000), time % 1'000);
    }
    rows.push_back({name, text});
  }
  print_table(std::move(rows));
}

Target write_target(const WriteOptions& options) {
  Target target("/v1/nodes");
  target.path(options.sequential ? options.path : node_path(options.path));
  target.set("version", options.version).set("ttl", options.ttl).set("fence", options.fence);
  target.flag("sequential", options.sequential).flag("container", options.container);
  target.flag("recursive", options.recursive);
  if (options.no_parents) target.set("parents", "false");
  return target;
}

Reply write_value(const Context& context, std::string_view method, const WriteOptions& options) {
  const Target target = write_target(options);
  const std::string value = options.value && *options.value != standard_stream
                                ? *options.value
                                : read_bytes(standard_stream, datatree::limits::value_bytes);
  return Client(context.client).write(method, target, value);
}

}  // namespace

Reply read_node(const Context& context, const ReadOptions& options, std::string_view form,
                BodyReader* reader) {
  Target target("/v1/nodes");
  target.path(node_path(options.path)).flag(form, !form.empty());
  if (options.local) target.set("consistency", "local");
  return Client(context.client).call({.target = target, .local = options.local, .reader = reader});
}

void get_node(const Context& context, const ReadOptions& options) {
  const Reply reply = read_node(context, options, context.json || options.stat ? "" : "raw");
  const std::string& body = reply.body;
  if (context.json) return print_with_zxid(reply);
  if (options.stat) return print_stat(parse_reply(body).at("stat"));
  print_bytes(body);
  if (isatty(STDOUT_FILENO) != 0 && !body.empty() && !body.ends_with('\n')) print_bytes("\n");
}

void list_nodes(const Context& context, const ReadOptions& options) {
  const Reply reply = read_node(context, options, options.recursive ? "recursive" : "children");
  if (context.json) return print_with_zxid(reply);
  if (options.recursive) {
    return for_each_node(reply.body,
                         [](const json::value& node) { print_line(text_at(node, "path")); });
  }
  const json::value node = parse_reply(reply.body);
  for (const json::value& name : node.at("children").as_array()) print_line(name.as_string());
}

void put_node(const Context& context, const WriteOptions& options) {
  const Reply reply = write_value(context, "PUT", options);
  if (context.json) print_json(reply.body);
}

void create_node(const Context& context, const WriteOptions& options) {
  const Reply reply = write_value(context, "POST", options);
  if (context.json) return print_json(reply.body);
  print_line(text_at(parse_reply(reply.body), "path"));
}

void delete_node(const Context& context, const WriteOptions& options) {
  // An empty variable in "/$NAME" must not cost the whole tree.
  if (options.recursive && options.path == "/" && !options.everything) {
    throw bad_input("this would delete every node; add --everything if you mean it");
  }
  const Reply reply = Client(context.client).write("DELETE", write_target(options));
  if (context.json) print_json(reply.body);
}

void run_transaction(const Context& context, const TransactionOptions& options) {
  const std::string body = read_text(options.file, largest_transaction_file);
  const Reply reply =
      Client(context.client).write("POST", Target("/v1/txn").set("fence", options.fence), body);
  if (context.json) return print_json(reply.body);
  const json::value document = parse_reply(reply.body);
  for (const json::value& result : document.at("results").as_array()) {
    const json::value* listing = result.as_object().if_contains("nodes");
    if (listing == nullptr) {
      print_bytes(node_line(result) + '\n');
      continue;
    }
    for (const json::value& node : listing->as_array()) print_bytes(node_line(node) + '\n');
  }
}

std::string node_line(const json::value& node) {
  const std::string data = data_in(node);
  return fmt::format("{}{}{}", printable(text_at(node, "path")), data.empty() ? "" : "\t",
                     printable(data));
}

}  // namespace zabd::ctl
