/* What the operating system knows: the time, and the CPUs and memory that we may use. */
#ifndef VECHE_CORE_MACHINE_H
#define VECHE_CORE_MACHINE_H

/* A monotonic clock. */
double veche_seconds(void);

/* Bytes of physical memory, or the container's limit if that is lower. */
double veche_memory_limit(void);

#endif
