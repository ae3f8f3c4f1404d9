#include "core/machine.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/cgroup.h"
#include "veche/core.h"

#ifdef _WIN32
#include <windows.h>

double veche_seconds(void) {
    LARGE_INTEGER ticks, per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return (double)ticks.QuadPart / (double)per_second.QuadPart;
}

static double allowed_cpus(void) {
    /* The mask is empty for a process that spans several groups of 64 CPUs. */
    DWORD_PTR allowed, present;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed)
        return __builtin_popcountll(allowed);
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

static double physical_bytes(void) {
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    return GlobalMemoryStatusEx(&memory) ? (double)memory.ullTotalPhys : INFINITY;
}

#else
#include <sched.h>
#include <time.h>
#include <unistd.h>

double veche_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double allowed_cpus(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return (double)sysconf(_SC_NPROCESSORS_ONLN);
}

static double physical_bytes(void) {
    const long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (double)pages * (double)sysconf(_SC_PAGESIZE) : INFINITY;
}
#endif

static veche_limits imposed_limits(void) {
#ifdef __linux__
    /* Read once, since opening the files costs more than a small call does. */
    static _Atomic double cpus, bytes;
    if (bytes == 0) {
        const veche_limits limits = veche_cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
        cpus = limits.cpus;
        bytes = limits.bytes;
    }
    return (veche_limits){cpus, bytes};
#else
    return (veche_limits){INFINITY, INFINITY};
#endif
}

int veche_default_threads(void) {
    double count = fmin(allowed_cpus(), ceil(imposed_limits().cpus));
    /* joblib and Dask set this in their workers, to keep the machine from being oversubscribed. */
    const char *setting = getenv("OMP_NUM_THREADS");
    const long requested = setting ? strtol(setting, NULL, 10) : 0;
    if (requested > 0)
        count = fmin(count, (double)requested);
    return (int)fmax(1, count);
}

double veche_memory_limit(void) {
    return fmin(physical_bytes(), imposed_limits().bytes);
}
