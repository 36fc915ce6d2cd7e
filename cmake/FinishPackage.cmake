# Run by cpack on the staged files. Debian wants manual pages and a changelog compressed, and no mode
# may depend on the builder's umask.

file(GLOB pages "${CPACK_TEMPORARY_DIRECTORY}/usr/share/man/man?/*")
set(docs "${CPACK_TEMPORARY_DIRECTORY}/usr/share/doc/lodd")
file(COPY "${CPACK_LOD_CHANGELOG}" DESTINATION "${docs}")
execute_process(COMMAND gzip -9n ${pages} "${docs}/changelog" COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}"
  COMMAND_ERROR_IS_FATAL ANY)
