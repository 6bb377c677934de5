add_library(fuzz_support STATIC body_oracle.c input.c mutate.c oracle.c world.c)
target_link_libraries(fuzz_support PUBLIC test_support)

# NAME_fuzz.c is the program NAME_fuzz.
file(GLOB programs CONFIGURE_DEPENDS *_fuzz.c)
foreach(program ${programs})
  cmake_path(GET program STEM name)
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE fuzz_support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
