# `cpack` makes a tarball of the whole installation, and Debian packages in which the Slurm helper
# stands apart, so that a laptop needs nothing of Slurm.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The madbench authors" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "benchmark runner for one machine or a Slurm cluster")
set(CPACK_PACKAGE_FILE_NAME
  madbench-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/open_to_all.cmake)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL program debian_layout)
if(TARGET madbench-slurm)
  list(APPEND CPACK_COMPONENTS_ALL slurm)
endif()
set(CPACK_COMPONENT_PROGRAM_GROUP main)
set(CPACK_COMPONENT_DEBIAN_LAYOUT_GROUP main)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME madbench)
set(CPACK_DEBIAN_MAIN_DESCRIPTION
  "Runs sweeps and pipelines, and compares and plots their results.")
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS python3-plotly)
# Not recommended, since apt installs what is.
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "madbench-slurm, python3-pandas")

set(CPACK_DEBIAN_SLURM_PACKAGE_NAME madbench-slurm)
set(CPACK_DEBIAN_SLURM_DESCRIPTION "The helper with which madbench submits and follows Slurm jobs.")
set(CPACK_DEBIAN_SLURM_PACKAGE_DEPENDS "madbench (= ${PROJECT_VERSION}), slurm-client")

include(CPack)
