# What is installed where. The components exist for packages.cmake.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
# pip unpacks a wheel's data folder into the environment's prefix, so the layout stays the same.
if(SKBUILD)
  set(root ${SKBUILD_DATA_DIR}/)
else()
  set(root "")
endif()

install(TARGETS madbench DESTINATION ${root}bin)
install(TARGETS madbench-worker DESTINATION ${root}libexec/madbench)
install(FILES src/python/plot_helper.py DESTINATION ${root}libexec/madbench)
install(DIRECTORY site DESTINATION ${root}share/madbench)
install(FILES packaging/test.schema.json DESTINATION ${root}share/madbench)
install(FILES ${PROJECT_BINARY_DIR}/madbench.1 DESTINATION ${root}share/man/man1)
install(FILES packaging/completion/madbench.bash
  DESTINATION ${root}share/bash-completion/completions RENAME madbench)
install(FILES CHANGELOG.md LICENSE DESTINATION ${root}share/doc/madbench)
install(DIRECTORY docs DESTINATION ${root}share/doc/madbench)
if(TARGET madbench-slurm)
  install(TARGETS madbench-slurm DESTINATION ${root}libexec/madbench COMPONENT slurm)
  install(FILES packaging/slurm-helper.copyright DESTINATION ${root}share/doc/madbench-slurm
    RENAME copyright COMPONENT slurm)
endif()

install(FILES packaging/completion/_madbench DESTINATION ${root}share/zsh/site-functions
  COMPONENT prefix_layout)
# A wheel takes the Python package from pyproject.toml.
if(NOT SKBUILD)
  find_program(MADBENCH_PYTHON python3 DOC "The Python for which to install the package")
  # Asked at install time, since `cmake --install --prefix` may change the answer.
  install(CODE "
    execute_process(COMMAND \"${MADBENCH_PYTHON}\"
      \"${PROJECT_SOURCE_DIR}/src/python/install_folder.py\" \"\${CMAKE_INSTALL_PREFIX}\"
      OUTPUT_VARIABLE packages)
    if(NOT packages)
      set(packages \"\${CMAKE_INSTALL_PREFIX}/lib/python\")
    endif()
    file(INSTALL \"${PROJECT_SOURCE_DIR}/src/python/madbench\" DESTINATION \"\${packages}\"
      PATTERN __pycache__ EXCLUDE)" COMPONENT prefix_layout)
endif()

# Below /usr, Debian's zsh and Python look in folders of their own.
install(FILES packaging/completion/_madbench DESTINATION share/zsh/vendor-completions
  COMPONENT debian_layout EXCLUDE_FROM_ALL)
install(DIRECTORY src/python/madbench DESTINATION lib/python3/dist-packages
  COMPONENT debian_layout EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
install(FILES LICENSE DESTINATION share/doc/madbench RENAME copyright
  COMPONENT debian_layout EXCLUDE_FROM_ALL)
