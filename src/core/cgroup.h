/* The limits that Linux's control groups set: a container's, a service's or a batch job's. */
#ifndef VECHE_CORE_CGROUP_H
#define VECHE_CORE_CGROUP_H

/* INFINITY where there is no limit. */
typedef struct {
    double cpus, bytes;
} veche_limits;

/* `membership` is the path of /proc/self/cgroup, and `mount` that of /sys/fs/cgroup. */
veche_limits veche_cgroup_limits(const char *membership, const char *mount);

#endif
