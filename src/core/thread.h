/* A thread, and a monitor (a lock with a condition to sleep on), over Win32 or POSIX.
 *
 * Neither may move while in use. A start is false if the system refuses another thread. Waiting
 * and waking need the lock, and a wait may also end for no reason.
 */
#ifndef VECHE_CORE_THREAD_H
#define VECHE_CORE_THREAD_H

#include <stdbool.h>

#ifdef _WIN32
#include <process.h>
#include <windows.h>

typedef struct {
    void (*run)(void *);
    void *argument;
    HANDLE handle;
} veche_thread;

typedef struct {
    SRWLOCK lock;
    CONDITION_VARIABLE condition;
} veche_monitor;

static inline unsigned __stdcall veche_thread_main(void *self) {
    const veche_thread *thread = self;
    thread->run(thread->argument);
    return 0;
}

static inline bool veche_thread_start(veche_thread *thread, void (*run)(void *), void *argument) {
    *thread = (veche_thread){.run = run, .argument = argument};
    thread->handle = (HANDLE)_beginthreadex(NULL, 0, veche_thread_main, thread, 0, NULL);
    return thread->handle != NULL;
}

static inline void veche_thread_join(veche_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

static inline void veche_thread_yield(void) {
    SwitchToThread();
}

static inline void veche_monitor_init(veche_monitor *monitor) {
    InitializeSRWLock(&monitor->lock);
    InitializeConditionVariable(&monitor->condition);
}

static inline void veche_monitor_destroy(veche_monitor *monitor) {
    (void)monitor; /* it holds nothing of the system's */
}

static inline void veche_monitor_lock(veche_monitor *monitor) {
    AcquireSRWLockExclusive(&monitor->lock);
}

static inline void veche_monitor_unlock(veche_monitor *monitor) {
    ReleaseSRWLockExclusive(&monitor->lock);
}

static inline void veche_monitor_wait(veche_monitor *monitor) {
    SleepConditionVariableSRW(&monitor->condition, &monitor->lock, INFINITE, 0);
}

static inline void veche_monitor_wake_all(veche_monitor *monitor) {
    WakeAllConditionVariable(&monitor->condition);
}

#else
#include <pthread.h>
#include <sched.h>

typedef struct {
    void (*run)(void *);
    void *argument;
    pthread_t handle;
} veche_thread;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t condition;
} veche_monitor;

static inline void *veche_thread_main(void *self) {
    const veche_thread *thread = self;
    thread->run(thread->argument);
    return NULL;
}

static inline bool veche_thread_start(veche_thread *thread, void (*run)(void *), void *argument) {
    *thread = (veche_thread){.run = run, .argument = argument};
    return pthread_create(&thread->handle, NULL, veche_thread_main, thread) == 0;
}

static inline void veche_thread_join(veche_thread *thread) {
    pthread_join(thread->handle, NULL);
}

static inline void veche_thread_yield(void) {
    sched_yield();
}

static inline void veche_monitor_init(veche_monitor *monitor) {
    pthread_mutex_init(&monitor->lock, NULL);
    pthread_cond_init(&monitor->condition, NULL);
}

static inline void veche_monitor_destroy(veche_monitor *monitor) {
    pthread_cond_destroy(&monitor->condition);
    pthread_mutex_destroy(&monitor->lock);
}

static inline void veche_monitor_lock(veche_monitor *monitor) {
    pthread_mutex_lock(&monitor->lock);
}

static inline void veche_monitor_unlock(veche_monitor *monitor) {
    pthread_mutex_unlock(&monitor->lock);
}

static inline void veche_monitor_wait(veche_monitor *monitor) {
    pthread_cond_wait(&monitor->condition, &monitor->lock);
}

static inline void veche_monitor_wake_all(veche_monitor *monitor) {
    pthread_cond_broadcast(&monitor->condition);
}
#endif

#endif
