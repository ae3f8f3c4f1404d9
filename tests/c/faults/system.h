/* A system that fails on demand. The linker's --wrap puts it between the library and the C library,
 * so the code under test is the code that ships. Its clock races, so every poll is reported. */
#ifndef VECHE_TESTS_SYSTEM_H
#define VECHE_TESTS_SYSTEM_H

#include "veche.h"

/* Chances of failure: requests for memory or a thread, or polls. */
typedef enum { REQUESTS, POLLS } chance_kind;

/* Which chance fails: the one with this number, from 0; none; or the first with a call stack that
 * has not failed yet, which takes every place in turn without a run for each turn of a loop. */
enum { NO_CHANCE = -1, NEW_PLACE = -2 };

/* Plans one failure, and counts the chances from 0 again. */
void plan_failure(chance_kind kind, int64_t chance);
bool has_failed(void);
int64_t chances_seen(void);

/* A progress callback that cancels as planned. */
int cancel_as_planned(void *data, double fraction);

/* Blocks not freed, and threads not joined. */
int64_t resources_held(void);

#endif
