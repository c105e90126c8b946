#include <cstdint>
#include <future>
#include <optional>
#include <string>
#include <string_view>

#include <absl/strings/numbers.h>
#include <yaml-cpp/yaml.h>

#include "daemon/http/background.hpp"
#include "daemon/http/routes.hpp"

namespace zabd::http {

/// Defined by embed_files.
std::optional<std::string_view> embedded_file(std::string_view name);

namespace {

void write_yaml_scalar(JsonWriter& json, const YAML::Node& node) {
  const std::string& text = node.Scalar();
  const bool unquoted = node.Tag() == "?";
  if (unquoted && (text == "true" || text == "false")) return json.value(text == "true");
  if (std::int64_t whole = 0; unquoted && absl::SimpleAtoi(text, &whole)) return json.value(whole);
  json.value(text);
}

void write_yaml(JsonWriter& json, const YAML::Node& node);

/// yaml-cpp follows aliases, but leaves merge keys to its user.
void write_yaml_fields(JsonWriter& json, const YAML::Node& map) {
  for (const auto& field : map) {
    const std::string& key = field.first.Scalar();
    if (key == "<<") {
      write_yaml_fields(json, field.second);
    } else {
      write_yaml(json.escaped_key(key), field.second);
    }
  }
}

void write_yaml(JsonWriter& json, const YAML::Node& node) {
  if (node.IsMap()) {
    json.begin_object();
    write_yaml_fields(json, node);
    json.end_object();
  } else if (node.IsSequence()) {
    json.begin_array();
    for (const YAML::Node& item : node) write_yaml(json, item);
    json.end_array();
  } else {
    write_yaml_scalar(json, node);
  }
}

struct OpenApiDocument {
  std::string compact;
  std::string pretty;
};

OpenApiDocument convert_openapi() {
  const YAML::Node source = YAML::Load(std::string(embedded_file("openapi.yaml").value()));
  OpenApiDocument document;
  JsonWriter compact(document.compact, false);
  JsonWriter pretty(document.pretty, true);
  write_yaml(compact, source);
  write_yaml(pretty, source);
  return document;
}

}  // namespace

void get_openapi(Call& call) {
  // Parsing the YAML would hold the state's thread up for too long.
  static const std::shared_future<OpenApiDocument> document = std::async(convert_openapi);
  answer_after_work(
      call, [] { return is_under_way(document); },
      [](Call& ready) {
        ready.exchange().reply.body = ready.pretty ? document.get().pretty : document.get().compact;
        ready.send();
      });
}

}  // namespace zabd::http
