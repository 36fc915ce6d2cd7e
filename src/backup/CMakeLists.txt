add_library(lod_backup STATIC read.c write.c)
target_link_libraries(lod_backup PUBLIC lod_wire)
