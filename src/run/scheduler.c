#include "run/scheduler.h"

#include "base/clock.h"
#include "run/seats.h"
#include "util/signals.h"
#include "util/text.h"

/* For the worker's TERM, its grace period and KILL, and then srun. */
#define STOP_PATIENCE_NS (10 * MB_SECOND)
/* srun exits within milliseconds of the outcome, unless the controller is stuck. */
#define EXIT_PATIENCE_NS (2 * MB_SECOND)
#define REFRESH_INTERVAL_NS MB_SECOND
/* Refreshing gets one part in this many of the time, so its total cost stays linear. */
#define REFRESH_SHARE 200

typedef enum { COLD, WARMING, WARM } warmth;

struct mb_scheduler {
    const mb_fleet *fleet;
    mb_narrator *narrator;
    mb_seats *seats;
    bool stopping, cut_short;

    const mb_stage *stage;
    size_t next_task;
    GQueue waiting; /* of mb_assignment; the head goes next */
    guint8 *warmth; /* per point */
    bool needs_refresh;
    uint64_t refresh_from_ns;
};

mb_scheduler *mb_scheduler_new(const mb_fleet *fleet, mb_narrator *narrator)
{
    mb_scheduler *scheduler = g_new(mb_scheduler, 1);

    *scheduler = (mb_scheduler){.fleet = fleet, .narrator = narrator, .seats = mb_seats_new(fleet)};
    return scheduler;
}

void mb_scheduler_free(mb_scheduler *scheduler)
{
    if (!scheduler)
        return;
    mb_seats_free(scheduler->seats);
    while (!g_queue_is_empty(&scheduler->waiting))
        g_free(g_queue_pop_head(&scheduler->waiting));
    g_free(scheduler);
}

bool mb_scheduler_was_stopped(const mb_scheduler *scheduler)
{
    return scheduler->cut_short;
}

static mb_order describe(const mb_scheduler *scheduler, const mb_assignment *assignment)
{
    mb_order order = {.argv = mb_texts_new(), .env = mb_texts_new()};
    unsigned left = assignment->warmups_left;

    scheduler->stage->describe(scheduler->stage->context, assignment->task,
                               left ? assignment->ticket.demand.warmup - left + 1 : 0, &order);
    return order;
}

/* Only a lone, long-lived worker is sure to be given the next task. */
static mb_order foresee(const mb_scheduler *scheduler, const mb_assignment *current)
{
    const mb_stage *stage = scheduler->stage;
    mb_order order = {0};

    if (stage->foresee && scheduler->next_task < stage->n_tasks && scheduler->seats->n_seats == 1 &&
        !scheduler->fleet->backend->worker_per_task && !current->warmups_left)
        stage->foresee(stage->context, scheduler->next_task, &order);
    return order;
}

static mb_places places_of(const mb_order *order)
{
    return (mb_places){order->work_dir, order->stdout_path, order->stderr_path};
}

static void clear_order(mb_order *order)
{
    g_clear_pointer(&order->argv, g_ptr_array_unref);
    g_clear_pointer(&order->env, g_ptr_array_unref);
    g_free(order->work_dir);
    g_free(order->stdout_path);
    g_free(order->stderr_path);
    g_free(order->output_path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mb_order, clear_order)

static bool launch(mb_scheduler *scheduler, mb_seat *seat, GError **error)
{
    const mb_demand *demand = &seat->assignment->ticket.demand;
    const mb_slot *slot = seat->slot;
    g_auto(mb_order) order = describe(scheduler, seat->assignment);
    g_auto(mb_order) next = foresee(scheduler, seat->assignment);

    for (guint i = 0; i < slot->env->len; i++)
        g_ptr_array_add(order.env, g_strdup(slot->env->pdata[i]));
    seat->started_s = time(NULL);
    mb_task task = {.argv = mb_texts_vector(order.argv),
                    .env = mb_texts_vector(order.env),
                    .places = places_of(&order),
                    .next_places = places_of(&next),
                    .fresh_work_dir = order.fresh_work_dir,
                    .output_path = order.output_path,
                    .cpus = slot->bound ? slot->cpus : NULL,
                    .numa = slot->bound ? slot->numa : NULL,
                    .cgroup = mb_get_text(seat->node->survey, "cgroup"),
                    .timeout_ns = demand->timeout_ns,
                    .memory_bytes = demand->memory_bytes};
    if (seat->link)
        mb_link_send(seat->link, &task);
    else
        seat->link = mb_link_start(scheduler->fleet->backend, seat->node->name, &task, error);
    return seat->link != NULL;
}

static bool admit_next(mb_scheduler *scheduler, GError **error)
{
    const mb_stage *stage = scheduler->stage;

    while (g_queue_is_empty(&scheduler->waiting) && scheduler->next_task < stage->n_tasks &&
           !mb_signals_received()) {
        mb_assignment next = {.task = scheduler->next_task++};
        if (!stage->admit(stage->context, next.task, &next.ticket, error))
            return false;
        if (!next.ticket.wanted)
            continue;
        if (next.ticket.demand.warmup && scheduler->warmth[next.ticket.point] == COLD) {
            next.warmups_left = next.ticket.demand.warmup;
            scheduler->warmth[next.ticket.point] = WARMING;
        }

        mb_assignment *queued = g_new(mb_assignment, 1);
        *queued = next;
        g_queue_push_tail(&scheduler->waiting, queued);
    }
    return true;
}

static bool fill_seats(mb_scheduler *scheduler, GError **error)
{
    while (!scheduler->stopping && scheduler->seats->n_busy < scheduler->seats->n_seats) {
        if (!admit_next(scheduler, error))
            return false;

        mb_assignment *next = g_queue_peek_head(&scheduler->waiting);
        if (!next || (!next->warmups_left && scheduler->warmth[next->ticket.point] == WARMING))
            break;

        mb_seat *seat = mb_seats_take(scheduler->seats, next);
        if (!seat)
            break;
        g_queue_pop_head(&scheduler->waiting);
        if (!launch(scheduler, seat, error))
            return false;
    }
    return true;
}

static bool record(mb_scheduler *scheduler, const mb_assignment *assignment,
                   const mb_measurement *measurement, const GString *output, GError **error)
{
    static const GString nothing = {.str = ""};

    scheduler->needs_refresh = scheduler->stage->refresh != NULL;
    return scheduler->stage->record(scheduler->stage->context, assignment->task, measurement,
                                    output ? output : &nothing, error);
}

static bool fail_setup(const mb_scheduler *scheduler, const mb_seat *seat, GError **error)
{
    const mb_outcome *outcome = &seat->link->outcome;
    g_auto(mb_order) order = describe(scheduler, seat->assignment);
    mb_setup_fault fault = outcome->setup_fault;

    return mb_fail_errno(error, outcome->start_errno, "cannot %s %s on %s",
                         fault == MB_SETUP_BINDING  ? "bind to CPUs"
                         : fault == MB_SETUP_CGROUP ? "limit memory through the cgroup"
                                                    : "create",
                         fault == MB_SETUP_BINDING  ? seat->slot->cpus
                         : fault == MB_SETUP_CGROUP ? mb_word(mb_get(seat->node->survey, "cgroup"))
                         : fault == MB_SETUP_LOGS   ? order.stdout_path
                                                    : order.work_dir,
                         seat->node->name);
}

static mb_worker_fate fate_of(const mb_scheduler *scheduler, const mb_link *link)
{
    const mb_backend_ops *ops = scheduler->fleet->backend->ops;

    return ops->read_fate ? ops->read_fate(link->diagnostics->str) : MB_WORKER_UNMENTIONED;
}

/* Only the worker's word makes a success. Without it, Slurm's can only say how it failed. */
static mb_outcome judge(const mb_scheduler *scheduler, const mb_seat *seat)
{
    const mb_link *link = seat->link;
    mb_outcome outcome =
        link->has_outcome ? link->outcome : (mb_outcome){.started_s = seat->started_s};
    if (outcome.status == MB_TIMEOUT || outcome.status == MB_MEMOUT)
        return outcome;

    /* Slurm signals a step's processes one by one, so a script that traps TERM may have exited
     * with 0 before the worker heard of it. */
    mb_worker_fate fate = fate_of(scheduler, link);
    if (fate == MB_WORKER_OUT_OF_MEMORY) {
        outcome.status = MB_MEMOUT;
        outcome.exit_code = MB_EXIT_MEMOUT;
    } else if (fate == MB_WORKER_KILLED || !link->has_outcome) {
        outcome.status = scheduler->stopping ? MB_INTERRUPTED : MB_LOST;
        outcome.exit_code = MB_EXIT_UNFINISHED;
    }
    return outcome;
}

static bool conclude(mb_scheduler *scheduler, mb_seat *seat, GError **error)
{
    const mb_backend *backend = scheduler->fleet->backend;
    const mb_link *link = seat->link;
    g_autofree char *gpus = mb_texts_join(seat->slot->gpu_tokens, ",");
    mb_measurement measurement = {.outcome = judge(scheduler, seat),
                                  .node = seat->node->name,
                                  .cpus = seat->slot->bound ? seat->slot->cpus : NULL,
                                  .gpus = gpus,
                                  .slurm_step = backend->reports_steps ? link->step : NULL};
    bool unfinished = measurement.outcome.exit_code == MB_EXIT_UNFINISHED;
    g_autofree mb_assignment *assignment = mb_seats_release(scheduler->seats, seat);

    mb_seats_note_start(seat);
    if (unfinished && !scheduler->stopping && !assignment->lost_on) {
        mb_warn(&scheduler->narrator->warnings, "a repetition was lost on %s, and runs once more",
                seat->node->name);
        assignment->lost_on = seat->station;
        assignment->loss =
            (mb_measurement){.outcome = measurement.outcome, .node = measurement.node};
        assignment->loss.outcome.status = MB_LOST;
        g_queue_push_head(&scheduler->waiting, g_steal_pointer(&assignment));
        return true;
    }
    if (assignment->warmups_left == 0)
        return record(scheduler, assignment, &measurement, link->has_outcome ? link->output : NULL,
                      error);
    if (--assignment->warmups_left == 0)
        scheduler->warmth[assignment->ticket.point] = WARM;
    g_queue_push_head(&scheduler->waiting, g_steal_pointer(&assignment));
    return true;
}

static bool is_done(const mb_scheduler *scheduler, mb_seat *seat)
{
    const mb_link *link = seat->link;

    if (mb_link_is_over(link) ||
        (mb_link_has_answered(link) && !scheduler->fleet->backend->worker_per_task))
        return true;
    if (link->has_outcome && seat->deadline_ns == MB_NEVER)
        seat->deadline_ns = mb_now_ns() + EXIT_PATIENCE_NS;
    return seat->deadline_ns != MB_NEVER && mb_now_ns() >= seat->deadline_ns;
}

static bool attend(mb_scheduler *scheduler, mb_seat *seat, GError **error)
{
    const mb_link *link = seat->link;

    if (!link || (seat->assignment ? !is_done(scheduler, seat) : !mb_link_is_over(link)))
        return true;
    if (seat->assignment && link->has_outcome && link->outcome.setup_fault != MB_SETUP_OK)
        return fail_setup(scheduler, seat, error);

    bool recorded = true;
    if (seat->assignment && (link->greeted || fate_of(scheduler, link) != MB_WORKER_UNMENTIONED)) {
        recorded = conclude(scheduler, seat, error);
    } else if (seat->assignment) {
        if (!scheduler->stopping)
            mb_seats_note_failed_start(scheduler->seats, seat, &scheduler->narrator->warnings);
        g_queue_push_head(&scheduler->waiting, mb_seats_release(scheduler->seats, seat));
    }
    /* A worker exits after a task that was interrupted. */
    if (!link->has_outcome || link->outcome.status == MB_INTERRUPTED || mb_link_is_over(link) ||
        fate_of(scheduler, link) != MB_WORKER_UNMENTIONED ||
        scheduler->fleet->backend->worker_per_task)
        mb_seats_drop_worker(scheduler->seats, seat);
    return recorded;
}

static void notice_stop(mb_scheduler *scheduler)
{
    if (scheduler->stopping || (!mb_signals_received() && mb_seats_has_nodes(scheduler->seats)))
        return;
    scheduler->stopping = true;
    for (size_t i = 0; i < scheduler->seats->n_seats; i++) {
        mb_seat *seat = &scheduler->seats->seats[i];
        if (seat->assignment) {
            mb_link_ask_to_stop(seat->link);
            seat->deadline_ns = MIN(seat->deadline_ns, mb_now_ns() + STOP_PATIENCE_NS);
        }
    }
}

static bool refresh_if_due(mb_scheduler *scheduler, GError **error)
{
    uint64_t started_ns = mb_now_ns();

    if (!scheduler->needs_refresh || started_ns < scheduler->refresh_from_ns)
        return true;
    scheduler->needs_refresh = false;

    bool refreshed = scheduler->stage->refresh(scheduler->stage->context, error);
    uint64_t cost_ns = mb_now_ns() - started_ns;
    scheduler->refresh_from_ns = started_ns + MAX(REFRESH_INTERVAL_NS, cost_ns * REFRESH_SHARE);
    return refreshed;
}

static bool wait_and_attend(mb_scheduler *scheduler, GError **error)
{
    mb_seats *seats = scheduler->seats;
    bool shows_progress = scheduler->narrator->observer->progress != NULL;
    uint64_t deadline_ns = scheduler->stopping ? MB_NEVER : mb_seats_next_wakeup(seats);

    if (scheduler->needs_refresh)
        deadline_ns = MIN(deadline_ns, scheduler->refresh_from_ns);
    if (shows_progress)
        deadline_ns = MIN(deadline_ns, mb_now_ns() + MB_SECOND);
    for (size_t i = 0; i < seats->n_seats; i++)
        deadline_ns = MIN(deadline_ns, seats->seats[i].deadline_ns);
    mb_seats_poll(seats, scheduler->stopping ? -1 : mb_signals_fd(), deadline_ns);
    notice_stop(scheduler);
    for (size_t i = 0; i < seats->n_seats; i++) {
        if (!attend(scheduler, &seats->seats[i], error))
            return false;
    }
    if (shows_progress)
        mb_narrator_report(scheduler->narrator, NULL);
    return refresh_if_due(scheduler, error);
}

/* What was lost once and could not run again gets its row. What never began gets none. */
static bool abandon_waiting(mb_scheduler *scheduler, GError **error)
{
    scheduler->cut_short = scheduler->stopping;
    while (!g_queue_is_empty(&scheduler->waiting)) {
        g_autofree mb_assignment *assignment = g_queue_pop_head(&scheduler->waiting);
        if (assignment->lost_on && !assignment->warmups_left &&
            !record(scheduler, assignment, &assignment->loss, NULL, error))
            return false;
    }
    return true;
}

bool mb_scheduler_run(mb_scheduler *scheduler, const mb_stage *stage, GError **error)
{
    g_autofree guint8 *warmth_of_points = g_new0(guint8, stage->n_points);

    scheduler->stage = stage;
    scheduler->next_task = 0;
    scheduler->warmth = warmth_of_points;
    scheduler->needs_refresh = stage->starts_stale;
    for (;;) {
        notice_stop(scheduler);
        if (!fill_seats(scheduler, error))
            return false;
        if (scheduler->next_task < stage->n_tasks)
            notice_stop(scheduler);
        if (scheduler->seats->n_busy == 0 &&
            (scheduler->stopping || g_queue_is_empty(&scheduler->waiting)))
            return abandon_waiting(scheduler, error);
        if (!wait_and_attend(scheduler, error))
            return false;
    }
}
