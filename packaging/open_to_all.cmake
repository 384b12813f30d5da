# Run by cpack on the staged files. Otherwise the packer's umask decides who can use a package.
execute_process(COMMAND chmod -R go+rX "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
