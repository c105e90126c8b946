zabd_test(
  simulator
  SOURCES chaos.cpp
          chaos_test.cpp
          clients.cpp
          cluster.cpp
          contender.cpp
          election_scenarios_test.cpp
          health_scenarios_test.cpp
          list_watcher.cpp
          membership_scenarios_test.cpp
          network.cpp
          oracle.cpp
          raft_scenarios_test.cpp
          recovery_scenarios_test.cpp
          request_scenarios_test.cpp
          server.cpp
          session_scenarios_test.cpp
  LIBRARIES zabd_member zabd_test_support)

add_test(NAME simulator-raft COMMAND simulator_test --gtest_brief=1)
set_tests_properties(simulator-raft PROPERTIES ENVIRONMENT ZABD_PROTOCOL=raft)
