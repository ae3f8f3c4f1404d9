/* The state of one public call: its status, memory, threads and progress.
 *
 * A public function wraps its work in veche_begin and veche_end. Internal functions take the call
 * and return false once it has failed. veche_end frees what is still allocated and joins the
 * threads, so a failure needs no cleanup code. Only the calling thread may touch a call.
 */
#ifndef VECHE_CORE_CALL_H
#define VECHE_CORE_CALL_H

#include <stddef.h>

#include "veche/core.h"

typedef struct {
    veche_context *context; /* may be NULL */
    veche_status status;
    struct veche_block *newest_block;
    int64_t blocks_made;
    double bytes_held;
    struct veche_team *team;
    int n_threads;      /* 0 until first needed */
    double serial_time; /* estimated nanoseconds of loops run before the team started */
    double last_poll;
    double progress, stage_from, stage_to;
} veche_call;

veche_call veche_begin(veche_context *context);
veche_status veche_end(veche_call *call);

/* A call of a task's own, for code that also runs outside tasks. It has one thread, and no message.
 */
static inline veche_call veche_begin_alone(void) {
    return (veche_call){.n_threads = 1};
}

/* Records a status and a message, unless the call has failed already. */
__attribute__((format(printf, 3, 4))) void veche_record(veche_call *call, veche_status status,
                                                        const char *format, ...);

/* For `return veche_invalid(call, "...")`. A macro, so that analyzers see that it is false. */
#define veche_invalid(call, ...) (veche_record(call, VECHE_INVALID_INPUT, __VA_ARGS__), false)

static inline bool veche_check_pointer(veche_call *call, const void *pointer, const char *name) {
    return pointer != NULL || veche_invalid(call, "%s is a null pointer", name);
}

/* Says that the work ahead takes the call's progress from `from` to `to`, both within [0, 1]. */
void veche_stage(veche_call *call, double from, double to);

/* For shared code, which divides whatever stage its caller has set. */
typedef struct {
    double from, to;
} veche_span;

static inline veche_span veche_current_stage(const veche_call *call) {
    return (veche_span){call->stage_from, call->stage_to};
}

static inline void veche_substage(veche_call *call, veche_span whole, double from, double to) {
    const double length = whole.to - whole.from;
    veche_stage(call, whole.from + from * length, whole.from + to * length);
}

/* Reports that `fraction` of the stage is done; false if the call was cancelled or has failed.
 * Costs about 30 ns. Parallel loops poll by themselves; serial ones must, at least every 20 ms. */
bool veche_poll(veche_call *call, double fraction);

static inline int64_t veche_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t veche_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t veche_ceil_div(int64_t count, int64_t step) {
    return (count + step - 1) / step;
}

static inline int64_t veche_round_up(int64_t count, int64_t step) {
    return veche_ceil_div(count, step) * step;
}

#endif
