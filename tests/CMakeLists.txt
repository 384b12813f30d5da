pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# Every layer that the command line uses.
get_target_property(layers madbench LINK_LIBRARIES)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${layers} PkgConfig::cmocka)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Small programs that behaviour tests and benchmarks run as the user's script.
file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
endforeach()

add_library(fuzzed_readers OBJECT fuzz/readers.c)
target_link_libraries(fuzzed_readers PUBLIC ${layers})
add_executable(replay fuzz/replay.c)
target_link_libraries(replay PRIVATE fuzzed_readers)
add_test(NAME fuzz_inputs COMMAND replay ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs)

# Only clang has libFuzzer, so `./dev fuzz` alone builds this.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.c)
target_link_libraries(fuzzer PRIVATE fuzzed_readers -fsanitize=fuzzer)
