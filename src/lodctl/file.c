#include "lodctl/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static lod_status fail(const ctl_file *file, lod_error *error)
{
    return lod_fail(error, LOD_UNAVAILABLE, "cannot write %s: %s", file->path, strerror(errno));
}

lod_status ctl_file_open(ctl_file *file, const char *path, mode_t mode, lod_error *error)
{
    *file = (ctl_file){.path = path};
    struct stat old;
    bool exists = lstat(path, &old) == 0;
    if (!exists || S_ISREG(old.st_mode)) {
        (void)snprintf(file->partial, sizeof file->partial, "%s.%ld.part", path, (long)getpid());
    }
    bool replaces = file->partial[0] != '\0';
    int descriptor = open(replaces ? file->partial : path,
                          O_WRONLY | O_CREAT | O_CLOEXEC | (replaces ? O_EXCL : O_TRUNC), mode);
    if (descriptor < 0) {
        return fail(file, error);
    }
    if (exists && replaces) {
        (void)fchmod(descriptor, old.st_mode & ACCESSPERMS);
    }
    file->stream = fdopen(descriptor, "w");
    if (file->stream == NULL) {
        fail(file, error);
        close(descriptor);
        (void)unlink(file->partial);
        return error->status;
    }
    return LOD_OK;
}

/* So that the new name outlasts a power cut. A folder that cannot be read cannot be synced. */
static bool sync_folder_of(char *path)
{
    int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        return true;
    }
    bool is_synced = fsync(folder) == 0 || errno == EINVAL;
    close(folder);
    return is_synced;
}

lod_status ctl_file_close(ctl_file *file, lod_status status, lod_error *error)
{
    FILE *stream = file->stream;
    if (status == LOD_OK && (fflush(stream) != 0 || ferror(stream) ||
                             (fsync(fileno(stream)) != 0 && errno != EINVAL))) {
        status = fail(file, error);
    }
    if (fclose(stream) != 0 && status == LOD_OK) {
        status = fail(file, error);
    }
    if (file->partial[0] == '\0') {
        return status;
    }
    if (status == LOD_OK && rename(file->partial, file->path) == 0) {
        return sync_folder_of(file->partial) ? LOD_OK : fail(file, error);
    }
    status = status == LOD_OK ? fail(file, error) : status;
    (void)unlink(file->partial);
    return status;
}
