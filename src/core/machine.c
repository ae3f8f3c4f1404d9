#include "core/machine.h"

#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "veche/core.h"

double veche_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The number at `position` on a cgroup file's first line. "max", -1 and a missing file all mean
 * that there is no limit. */
static double cgroup_limit(const char *path, int position) {
    char line[64] = "";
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

static double read_cpu_quota(void) {
    double quota = cgroup_limit("/sys/fs/cgroup/cpu.max", 0);
    if (isfinite(quota))
        return quota / cgroup_limit("/sys/fs/cgroup/cpu.max", 1);
    quota = cgroup_limit("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", 0);
    if (isfinite(quota))
        return quota / cgroup_limit("/sys/fs/cgroup/cpu/cpu.cfs_period_us", 0);
    return INFINITY;
}

/* Read once, since opening the files costs more than a small call does. */
static double cpu_quota(void) {
    static _Atomic double quota;
    if (quota == 0)
        quota = fmax(1, ceil(read_cpu_quota()));
    return quota;
}

static double allowed_cpus(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return (double)sysconf(_SC_NPROCESSORS_ONLN);
}

int veche_default_threads(void) {
    double count = fmin(allowed_cpus(), cpu_quota());
    /* joblib and Dask set this in their workers, to keep the machine from being oversubscribed. */
    const char *setting = getenv("OMP_NUM_THREADS");
    const long requested = setting ? strtol(setting, NULL, 10) : 0;
    if (requested > 0)
        count = fmin(count, (double)requested);
    return (int)fmax(1, count);
}

double veche_memory_limit(void) {
    const double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmin(physical, fmin(cgroup_limit("/sys/fs/cgroup/memory.max", 0),
                               cgroup_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes", 0)));
}
