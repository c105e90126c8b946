#include <cstdio>
#include <exception>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <string_view>

#include <boost/json/parse.hpp>
#include <boost/json/value_to.hpp>

#include "tests/bench/http_load.hpp"
#include "tests/bench/lock_load.hpp"
#include "tests/bench/session_load.hpp"
#include "tests/bench/watch_load.hpp"
#include "tests/bench/zookeeper_load.hpp"

namespace zabd::bench {
namespace {

template <class Load>
std::string offer_scripted() {
  std::ostringstream script;
  script << std::cin.rdbuf();
  return offer(boost::json::value_to<Load>(boost::json::parse(script.view())));
}

int run_command(std::string_view name) {
  const std::map<std::string_view, std::string (*)()> commands{
      {"http", offer_scripted<HttpLoad>},
      {"http-churn", offer_scripted<HttpChurn>},
      {"http-locks", offer_scripted<HttpLockLoad>},
      {"http-sessions", offer_scripted<SessionLoad>},
      {"http-watchers", offer_scripted<HttpWatchLoad>},
      {"zookeeper", offer_scripted<ZooKeeperLoad>},
      {"zookeeper-churn", offer_scripted<ZooKeeperChurn>},
      {"zookeeper-locks", offer_scripted<ZooKeeperLockLoad>},
      {"zookeeper-watchers", offer_scripted<ZooKeeperWatchLoad>}};
  if (commands.contains(name)) {
    std::puts(commands.at(name)().c_str());
    return 0;
  }
  std::cerr << "Usage: zabd_load COMMAND < LOAD.json\n"
               "Loads servers on 127.0.0.1, checks each reply, and prints the timings as JSON.\n";
  for (const auto& command : commands) std::cerr << "  " << command.first << '\n';
  return 2;
}

}  // namespace
}  // namespace zabd::bench

int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  return zabd::bench::run_command(argc == 2 ? argv[1] : "");
} catch (const std::exception& error) {
  std::fprintf(stderr, "zabd_load: %s\n", error.what());
  return 1;
}
