/* The backup file. docs/backup.md describes it. Numbers are little-endian.
 *
 *     magic, format (4 bytes); then for each page, its size (4) and itself; then a checksum (8) */
#ifndef LOD_BACKUP_FORMAT_H
#define LOD_BACKUP_FORMAT_H

#define BACKUP_MAGIC "lodd backup\n"

enum {
    BACKUP_FORMAT = 1,
    BACKUP_MAGIC_SIZE = sizeof BACKUP_MAGIC - 1,
    BACKUP_NUMBER_SIZE = 4,
    BACKUP_HEADER_SIZE = BACKUP_MAGIC_SIZE + BACKUP_NUMBER_SIZE,
    BACKUP_CHECKSUM_SIZE = 8,
};

#endif
