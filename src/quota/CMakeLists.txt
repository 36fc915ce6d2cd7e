add_library(lod_quota STATIC account.c allocator.c blocks.c cgroup.c limits.c quota.c)
target_link_libraries(lod_quota PUBLIC lod_access lod_engine PkgConfig::UV Threads::Threads)
