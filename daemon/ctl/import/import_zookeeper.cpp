#include "daemon/ctl/import/import_zookeeper.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "common/codec.hpp"
#include "daemon/config/secret.hpp"
#include "daemon/ctl/import/members.hpp"
#include "daemon/ctl/import/settings.hpp"
#include "daemon/ctl/setup/fresh_directory.hpp"
#include "daemon/ctl/setup/member_files.hpp"
#include "daemon/ctl/stop_signals.hpp"
#include "datatree/path.hpp"
#include "quorum/promises.hpp"
#include "snapshot/import/adaptation.hpp"
#include "snapshot/import/recovery.hpp"
#include "snapshot/import/seeding.hpp"

namespace zabd::ctl {
namespace {

namespace fs = std::filesystem;

/// Prints each activity, and once a second how far a long one is. A signal that would end the
/// program ends the import here instead, so that it clears up.
class ProgressPrinter {
 public:
  ProgressPrinter() { defer_stop_signals(); }

  void operator()(std::string_view activity, double done) {
    throw_if_stopped();
    const Instant now = std::chrono::steady_clock::now();
    if (activity != activity_) {
      activity_ = activity;
      fmt::print(stderr, "{}\n", activity);
    } else if (now - printed_at_ >= std::chrono::seconds(1)) {
      fmt::print(stderr, "  {:.0f}%\n", 100 * done);
    } else {
      return;
    }
    printed_at_ = now;
  }

 private:
  std::string activity_;
  Instant printed_at_;
};

importer::SourceDirectories find_source(const ImportZookeeperOptions& options,
                                        zoo::Settings& settings) {
  const auto choose = [&](const fs::path& given, std::string_view key, std::string_view option) {
    if (given.empty()) return settings.take_directory(key, option).value_or(fs::path());
    settings.take(key);
    return given;
  };
  const fs::path data = choose(options.data_dir, "dataDir", "--data-dir");
  if (data.empty()) {
    throw std::runtime_error(fmt::format("{}: dataDir is not set", options.zoo_cfg.native()));
  }
  // The original's log would not belong to a copy of the snapshots.
  if (!options.data_dir.empty() && options.data_log_dir.empty()) {
    settings.take("dataLogDir");
    return {data, data};
  }
  const fs::path logs = choose(options.data_log_dir, "dataLogDir", "--data-log-dir");
  return {data, logs.empty() ? data : logs};
}

void require_outside(const fs::path& out, const importer::SourceDirectories& source) {
  for (const fs::path& directory : {source.data, source.logs}) {
    if (!fs::is_directory(directory)) {
      throw std::runtime_error(fmt::format("{} is not a directory", directory.native()));
    }
    if (datatree::is_within(fs::weakly_canonical(fs::absolute(out)).native(),
                            fs::canonical(directory).native())) {
      throw std::runtime_error(fmt::format("{} lies within ZooKeeper's {}; choose another --out",
                                           out.native(), directory.native()));
    }
  }
}

/// Turns the obstacles that are waived into notes, and refuses if there are others.
void settle_obstacles(importer::Findings& findings, std::span<const std::string> waived) {
  std::string lines;
  for (const auto& [name, reason] : findings.obstacles) {
    if (std::ranges::count(waived, name) > 0) {
      findings.notes.push_back(fmt::format("Waived {}: {}.", name, reason));
    } else {
      lines += fmt::format("\n  {}: {}", name, reason);
    }
  }
  if (!lines.empty()) {
    throw std::runtime_error(fmt::format(
        "nothing was imported, because of the following. To go on in spite of one, give its name "
        "to --waive.{}",
        lines));
  }
  for (const std::string& name : waived) {
    if (std::ranges::count(findings.obstacles, name, &importer::Obstacle::name) > 0) continue;
    findings.notes.push_back(fmt::format("There was no {} to waive.", name));
  }
}

std::string directory_of(const config::Config& member) {
  return fmt::format("member-{}", number(member.id));
}

void configure(std::vector<config::Config>& members, const FreshDirectory& output) {
  const std::string secret = members.size() > 1 ? config::new_secret() : "";
  for (config::Config& member : members) {
    member.data_dir = "data";
    member.secret = secret;
    write_member(output, directory_of(member), member);
  }
}

void write_data(importer::Seed seed, std::span<const config::Config> members,
                const FreshDirectory& output, const importer::Progress& progress) {
  std::vector<snapshot::Destination> destinations;
  destinations.reserve(members.size());
  for (const config::Config& member : members) {
    destinations.push_back(
        {output.draft() / directory_of(member) / member.data_dir, member.id, member.protocol});
  }
  importer::plant(std::move(seed), destinations, progress);
}

void print_members(std::span<const config::Config> members, const fs::path& out) {
  for (const config::Config& member : members) {
    const auto self = std::ranges::find(member.members, member.id, &config::MemberConfig::id);
    fmt::print("  {}{}: ZooKeeper clients on {}, HTTP on {}\n",
               (out / directory_of(member)).native(),
               self == member.members.end() ? "" : fmt::format(" for {}", self->address.host),
               member.zookeeper.text(), member.http.text());
  }
  fmt::print("Copy each directory to its host, and there run: zabd --config DIRECTORY/zabd.yaml\n");
  if (members.size() > 1) fmt::print("The ensemble forms once every voter has started.\n");
}

}  // namespace

void import_zookeeper(const ImportZookeeperOptions& options) {
  importer::Findings findings;
  zoo::Settings settings(options.zoo_cfg);
  const importer::SourceDirectories directories = find_source(options, settings);
  std::vector<config::Config> members =
      zoo::plan_members(settings, directories.data / "myid", findings);
  settings.account_for_the_rest(findings);

  require_outside(options.out, directories);
  const importer::Progress progress = ProgressPrinter();
  const FreshDirectory output(options.out, "--out");
  configure(members, output);

  importer::Source source = importer::recover(directories, findings, progress);
  const quorum::Promises promises{.accepted_epoch = source.unused_epoch,
                                  .current_epoch = source.unused_epoch};
  importer::Seed seed{importer::adapt(std::move(source.tree), findings), source.last,
                      codec::encode(promises),
                      std::chrono::floor<Duration>(std::chrono::system_clock::now())};
  settle_obstacles(findings, options.waived);

  const std::size_t nodes = seed.nodes.size();
  write_data(std::move(seed), members, output, progress);
  output.publish();

  for (const std::string& note : findings.notes) fmt::print("- {}\n", note);
  fmt::print("\nImported {} nodes as of zxid {}. New zxids will be above {}.\n", nodes,
             importer::hex(source.last), importer::hex({source.unused_epoch, 0}));
  print_members(members, options.out);
}

}  // namespace zabd::ctl
