/* Limits are read from a mock of the kernel's files, made in the build folder. */
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"
#include "core/cgroup.h"

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static bool limits_are(double cpus, double bytes) {
    const veche_limits limits = veche_cgroup_limits("membership", ".");
    return limits.cpus == cpus && limits.bytes == bytes;
}

static void test_version_1(void) {
    CHECK(mkdir("cpu", 0700) == 0 && mkdir("memory", 0700) == 0);
    write_file("membership", "4:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n");
    write_file("cpu/cpu.cfs_period_us", "100000\n");
    write_file("cpu/cpu.cfs_quota_us", "-1\n");
    CHECK(limits_are(INFINITY, INFINITY));
    write_file("cpu/cpu.cfs_quota_us", "800000\n");
    write_file("memory/memory.limit_in_bytes", "8000000000\n");
    CHECK(limits_are(8, 8e9));
}

static void test_version_2_takes_the_least_on_the_way_to_the_root(void) {
    write_file("membership", "0::/\n");
    write_file("cpu.max", "400000 100000\n");
    CHECK(limits_are(4, 8e9));

    CHECK(mkdir("jobs", 0700) == 0 && mkdir("jobs/7", 0700) == 0);
    write_file("membership", "1:name=systemd:/other\n0::/jobs/7\n");
    write_file("jobs/cpu.max", "75000 50000\n");
    write_file("jobs/memory.max", "max\n");
    write_file("jobs/7/cpu.max", "max 100000\n");
    write_file("jobs/7/memory.max", "5000000000\n");
    CHECK(limits_are(1.5, 5e9));
}

static void test_affinity_caps_the_threads(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0 && veche_default_threads() == 1);
}

int main(void) {
    char folder[] = "cgroup-XXXXXX";
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    CHECK(limits_are(INFINITY, INFINITY));
    test_version_1();
    test_version_2_takes_the_least_on_the_way_to_the_root();
    test_affinity_caps_the_threads();
    return 0;
}
