#include "core/cgroup.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_SIZE = 1024 };

/* The number at `position` on a file's first line. "max", -1 and a missing file all mean that there
 * is no limit. */
static double read_limit(const char *mount, const char *group, const char *name, int position) {
    char path[2 * PATH_SIZE], line[64];
    snprintf(path, sizeof path, "%s%s/%s", mount, group, name);
    FILE *file = fopen(path, "r");
    if (!file)
        return INFINITY;
    char *cursor = fgets(line, sizeof line, file);
    fclose(file);
    double value = 0;
    for (int i = 0; cursor && i <= position; i++)
        value = strtod(cursor, &cursor);
    return value > 0 ? value : INFINITY;
}

/* The process's group in version 2, such as "/system.slice/job.scope"; "" if it has none. */
static void read_group(const char *membership, char group[PATH_SIZE]) {
    group[0] = '\0';
    FILE *file = fopen(membership, "r");
    if (!file)
        return;
    for (char line[PATH_SIZE]; fgets(line, sizeof line, file);)
        if (strncmp(line, "0::", 3) == 0)
            snprintf(group, PATH_SIZE, "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
    fclose(file);
}

static double cpus_of(double quota, double period) {
    return isfinite(period) ? quota / period : INFINITY;
}

veche_limits veche_cgroup_limits(const char *membership, const char *mount) {
    /* Version 1, as a container sees it. */
    veche_limits limits = {cpus_of(read_limit(mount, "/cpu", "cpu.cfs_quota_us", 0),
                                   read_limit(mount, "/cpu", "cpu.cfs_period_us", 0)),
                           read_limit(mount, "/memory", "memory.limit_in_bytes", 0)};
    /* Version 2, where every group up to the root has a say. */
    char group[PATH_SIZE];
    read_group(membership, group);
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        limits.cpus = fmin(limits.cpus, cpus_of(read_limit(mount, group, "cpu.max", 0),
                                                read_limit(mount, group, "cpu.max", 1)));
        limits.bytes = fmin(limits.bytes, read_limit(mount, group, "memory.max", 0));
    }
    return limits;
}
