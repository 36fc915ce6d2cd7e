# Run by cpack on the staged files. Debian wants manual pages compressed, and no mode may depend on
# the builder's umask.

file(GLOB pages "${CPACK_TEMPORARY_DIRECTORY}/usr/share/man/man?/*")
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}"
  COMMAND_ERROR_IS_FATAL ANY)
