cmake_minimum_required(VERSION 3.16)
project(madbench VERSION 0.4.0 LANGUAGES C)

option(MADBENCH_WITH_SLURM "Build the Slurm helper if libslurm is found" ON)
option(MADBENCH_WITH_TESTS "Build the unit tests and benchmarks" OFF)
option(MADBENCH_SANITIZE "Build with ASan and UBSan" OFF)
option(MADBENCH_WERROR "Treat warnings as errors" OFF)
string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Linux on_linux)
option(MADBENCH_LINUX "Use Linux's own calls instead of their POSIX twins" ${on_linux})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Keeps libraries from a module or a conda environment reachable after installing.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 MADBENCH_VERSION="${PROJECT_VERSION}"
  GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_56 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_56)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-unused-parameter)
if(MADBENCH_WERROR)
  add_compile_options(-Werror)
endif()
if(MADBENCH_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(on_linux)
  add_link_options(LINKER:--as-needed)
endif()
include_directories(include src backends)

find_package(PkgConfig REQUIRED)
pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0>=2.56)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(cjson REQUIRED IMPORTED_TARGET libcjson>=1.7.13)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)

# The C files of a folder, with either the *_linux.c or the *_posix.c twins.
function(sources_in folder result)
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.c")
  if(MADBENCH_LINUX)
    list(FILTER sources EXCLUDE REGEX "_posix\\.c$")
  else()
    list(FILTER sources EXCLUDE REGEX "_linux\\.c$")
  endif()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

function(add_layer name folder)
  sources_in(${folder} sources)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Programs find each other by these relative paths, in the build tree and once installed.
function(add_program name folder destination)
  sources_in(${folder} sources)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${destination})
endfunction()

add_layer(mb_base src/base)
add_layer(mb_util src/util mb_base PkgConfig::glib PkgConfig::yaml PkgConfig::cjson
  PkgConfig::archive m)
add_layer(mb_config src/config mb_util)
add_layer(mb_plan src/plan mb_config)
add_layer(mb_host src/host mb_util PkgConfig::hwloc)
add_layer(mb_store src/store mb_plan)
add_layer(mb_local backends/local mb_host)
add_layer(mb_slurm backends/slurm mb_host)
add_layer(mb_run src/run mb_store mb_local mb_slurm)
add_layer(mb_analysis src/analysis mb_store)

add_program(madbench src/cli bin mb_run mb_analysis)
add_program(madbench-worker src/worker libexec/madbench mb_base)

if(MADBENCH_WITH_SLURM)
  find_path(SLURM_INCLUDE_DIR slurm/slurm.h)
  find_library(SLURM_LIBRARY slurm)
endif()
if(MADBENCH_WITH_SLURM AND SLURM_INCLUDE_DIR AND SLURM_LIBRARY)
  add_program(madbench-slurm backends/slurm/helper libexec/madbench mb_util ${SLURM_LIBRARY}
    ${CMAKE_DL_LIBS})
  target_include_directories(madbench-slurm SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
else()
  message(STATUS "Building without Slurm support")
endif()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/madbench)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/site ${PROJECT_BINARY_DIR}/share/madbench/site SYMBOLIC)
configure_file(src/python/plot_helper.py libexec/madbench/plot_helper.py COPYONLY)

# The Python package finds the program of the build tree or prefix that it is imported from.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/python/madbench ${PROJECT_BINARY_DIR}/lib/python/madbench
  SYMBOLIC)

add_custom_command(OUTPUT madbench.1
  COMMAND sh ${PROJECT_SOURCE_DIR}/packaging/write_man_page.sh $<TARGET_FILE:madbench>
    ${PROJECT_SOURCE_DIR}/packaging/madbench.1.in madbench.1
  DEPENDS madbench packaging/write_man_page.sh packaging/madbench.1.in VERBATIM)
add_custom_target(man_page ALL DEPENDS madbench.1)

include(packaging/install.cmake)
include(packaging/packages.cmake)

if(MADBENCH_WITH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
