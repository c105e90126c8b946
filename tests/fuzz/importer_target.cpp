// The pieces make up a ZooKeeper server's files; see importer_pieces.hpp.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include <snappy.h>

#include "common/check.hpp"
#include "daemon/config/config.hpp"
#include "daemon/ctl/import/members.hpp"
#include "daemon/ctl/import/properties.hpp"
#include "daemon/ctl/import/settings.hpp"
#include "daemon/ctl/setup/member_files.hpp"
#include "snapshot/import/adaptation.hpp"
#include "snapshot/import/input.hpp"
#include "snapshot/import/recovery.hpp"
#include "snapshot/import/seeding.hpp"
#include "snapshot/seedbed.hpp"
#include "tests/fuzz/importer_pieces.hpp"
#include "tests/fuzz/pieces.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/jute_record.hpp"
#include "tests/support/scratch.hpp"

namespace zabd::fuzz {
namespace {

using testing::jute_record;
std::int64_t adler_of(std::string_view bytes) {
  return importer::extend_adler32(importer::empty_adler32, bytes);
}

std::string snappy_stream(const std::string& plain) {
  std::string block;
  snappy::Compress(plain.data(), plain.size(), &block);
  return jute_record(std::string("\x82SNAPPY\0", 8), 1, 1, std::string_view(block));
}

std::map<std::string_view, std::string> files_in(std::string_view input) {
  std::map<std::string_view, std::string> files;
  std::string_view name = import_files.front();
  for (auto [tag, bytes] : split_pieces(input)) {
    const auto step = static_cast<ImportStep>(tag % import_step_kinds);
    if (step == ImportStep::file && !bytes.empty()) {
      name = import_files.at(static_cast<std::uint8_t>(bytes.front()) % import_files.size());
      bytes.remove_prefix(1);
    }
    std::string& file = files[name];
    file +=
        step == ImportStep::record ? jute_record(adler_of(bytes), bytes) + 'B' : std::string(bytes);
    if (step == ImportStep::section) file += jute_record(adler_of(file), "/");
    if (step == ImportStep::snappy) file = snappy_stream(file);
  }
  return files;
}

/// Empty if zoo.cfg is refused.
std::vector<config::Config> planned_members(const std::filesystem::path& source) {
  try {
    // An input must not lead to the machine's own files.
    for (const auto& [key, property] : ctl::zoo::read_properties(source / "zoo.cfg")) {
      if (key == "dynamicConfigFile" && property.value != "zoo.cfg.dynamic") return {};
    }
    importer::Findings findings;
    ctl::zoo::Settings settings(source / "zoo.cfg");
    std::vector<config::Config> members = plan_members(settings, source / "myid", findings);
    settings.account_for_the_rest(findings);
    return members;
  } catch (const std::runtime_error&) {
    return {};
  }
}

bool import_configuration(const std::filesystem::path& source) {
  std::vector<config::Config> members = planned_members(source);
  if (members.empty()) return false;
  config::Config& planned = members.back();
  if (members.size() > 1) planned.secret = std::string(64, 's');
  try {
    const ctl::FreshDirectory output(source / "out", "--out");
    const config::Config loaded = ctl::write_member(output, "member", planned);
    check(loaded.id == planned.id && loaded.members == planned.members &&
              loaded.zookeeper == planned.zookeeper && loaded.http == planned.http &&
              loaded.peer == planned.peer,
          "zabd reads the configuration as the import planned it");
  } catch (const config::ConfigError&) {
    return false;
  }
  return true;
}

void check_imported(const importer::SourceTree::Nodes& nodes, const datatree::DataTree& tree) {
  for (const auto& [path, source] : nodes) {
    const std::optional<datatree::NodeView> node = tree.find(path);
    check(node && node->data == source.data.value_or("") && node->null_data == !source.data &&
              node->stat.version == source.version && node->stat.mzxid == source.mzxid,
          "an imported node is as it was in ZooKeeper");
  }
}

bool import_data(const std::filesystem::path& source) {
  const importer::Progress progress = [](std::string_view, double) {};
  const snapshot::Destination destination{source / "data", MemberId{1}, "zab"};
  importer::Findings findings;
  importer::Seed seed{.now = WallTime(Duration(1'700'000'000'000))};
  try {
    importer::Source found = importer::recover({source, source}, findings, progress);
    seed.nodes = importer::adapt(std::move(found.tree), findings);
    seed.zxid = found.last;
  } catch (const importer::SourceError&) {
    return false;
  }
  try {
    importer::plant(seed, {&destination, 1}, progress);
  } catch (const snapshot::StorageError& error) {
    fail_check(error.what());
  } catch (const std::runtime_error&) {
    return false;
  }
  check_imported(seed.nodes, *snapshot::Seedbed(destination).recovered().state.tree);
  return true;
}

}  // namespace

bool fuzz_importer(std::string_view input) {
  const testing::Scratch source;
  for (const auto& [name, bytes] : files_in(input))
    testing::write_file(source.path() / name, bytes);
  const bool has_data = std::filesystem::exists(source.path() / "version-2");
  return has_data ? import_data(source.path()) : import_configuration(source.path());
}

}  // namespace zabd::fuzz
