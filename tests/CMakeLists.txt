pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC dlo_core PkgConfig::CMOCKA)

add_library(thread_bridges OBJECT EXCLUDE_FROM_ALL threads/bridges.c)
target_link_libraries(thread_bridges PRIVATE dlo_core)
if(DLO_SANITIZE STREQUAL "thread")
  target_link_libraries(dlo PRIVATE thread_bridges)
endif()

# DIR/NAME_test.c is the program and the test DIR_NAME_test.
file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
foreach(program ${programs})
  string(REGEX REPLACE "\\.c$" "" name ${program})
  string(REPLACE "/" "_" name ${name})
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# The longest start first, so that none is left to run alone at the end.
set_tests_properties(letter_cause_cause_test simulation_ledger_test store_atomicity_test
  search_explain_findings_test PROPERTIES COST 100)

target_sources(simulation_ledger_test PRIVATE simulation/actors.c simulation/consumers.c)

# Only scripts/fuzz links these, with clang.
add_subdirectory(fuzz EXCLUDE_FROM_ALL)
