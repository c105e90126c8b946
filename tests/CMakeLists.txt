find_package(GTest REQUIRED)

# zabd_test(NAME SOURCES file... LIBRARIES target...) builds bin/NAME_test and gives it to CTest.
function(zabd_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_test ${test_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${test_LIBRARIES} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

add_subdirectory(support)
foreach(part common config datatree front_ends peer quorum snapshot)
  add_subdirectory(unit/${part})
endforeach()
add_subdirectory(fuzz)
add_subdirectory(simulator)
if(NOT ZABD_SANITIZE)
  add_subdirectory(bench)
endif()
