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
