/* The state directory, and the file `lock` in it.
 *
 * Besides keeping a second daemon out, that file counts the database's commits. SQLite takes a
 * damaged or missing write-ahead log for one that ends early, and says nothing; the count shows
 * it. It is written after a commit is safe and never synced, so it can lag but cannot lead. */
#ifndef LOD_STORE_DIRECTORY_H
#define LOD_STORE_DIRECTORY_H

#include <lod/base.h>

/* Makes the directory if need be, and locks it until `*lock` is closed. */
lod_status store_directory_lock(const char *directory, int *lock, lod_error *error);

/* Makes the directory's list of files safe from a power cut. False, with errno, on failure. */
bool store_directory_sync(const char *directory);

uint64_t store_directory_commits(int lock); /* 0 if unknown */
void store_directory_note_commits(int lock, uint64_t commits);

#endif
