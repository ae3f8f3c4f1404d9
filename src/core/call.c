#include "core/call.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/machine.h"
#include "core/memory.h"
#include "core/team.h"

static const double POLL_SECONDS = 0.05;

veche_context veche_default_context(void) {
    return (veche_context){0};
}

const char *veche_version(void) {
    return VECHE_VERSION;
}

const char *veche_status_name(veche_status status) {
    switch (status) {
    case VECHE_OK:
        return "success";
    case VECHE_INVALID_INPUT:
        return "invalid input";
    case VECHE_OUT_OF_MEMORY:
        return "out of memory";
    case VECHE_CANCELLED:
        return "cancelled";
    }
    return "unknown status";
}

veche_call veche_begin(veche_context *context) {
    if (context)
        context->message[0] = '\0';
    return (veche_call){.context = context, .stage_to = 1};
}

veche_status veche_end(veche_call *call) {
    veche_team_stop(call);
    veche_release(call, 0);
    return call->status;
}

void veche_record(veche_call *call, veche_status status, const char *format, ...) {
    if (call->status != VECHE_OK)
        return;
    call->status = status;
    if (!call->context)
        return;
    va_list values;
    va_start(values, format);
    vsnprintf(call->context->message, sizeof call->context->message, format, values);
    va_end(values);
}

void veche_stage(veche_call *call, double from, double to) {
    call->stage_from = from;
    call->stage_to = to;
}

bool veche_poll(veche_call *call, double fraction) {
    const veche_context *context = call->context;
    if (call->status != VECHE_OK || !context || !context->progress)
        return call->status == VECHE_OK;

    const double now = veche_seconds();
    if (call->last_poll == 0)
        call->last_poll = now;
    if (now - call->last_poll < POLL_SECONDS)
        return true;
    call->last_poll = now;

    const double progress = call->stage_from + fraction * (call->stage_to - call->stage_from);
    if (progress > call->progress)
        call->progress = progress < 1 ? progress : 1;
    if (context->progress(context->progress_data, call->progress))
        veche_record(call, VECHE_CANCELLED, "cancelled by the progress callback");
    return call->status == VECHE_OK;
}
