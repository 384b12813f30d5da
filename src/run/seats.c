#include "run/seats.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/family.h"
#include "util/text.h"

#define MAX_FAILED_STARTS 4
#define FIRST_REST_NS (500 * MB_MILLISECOND)
#define UNKNOWN_REST_NS (10 * MB_SECOND)
/* Longer than any restart of a controller; the job's own time limit usually comes first. */
#define UNKNOWN_PATIENCE_NS (3600 * MB_SECOND)
#define EXIT_PATIENCE_NS (5 * MB_SECOND)

struct mb_station {
    const mb_node *node;
    mb_seat *seats;
    unsigned n_busy;
    mb_bitmap *busy_cores, *busy_gpus;
    unsigned n_failed_starts;
    uint64_t rests_until_ns, unknown_since_ns;
    bool given_up;
};

/* Scripts inherit the limit, so it is raised only when the seats need it. */
static void allow_descriptors(rlim_t needed)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < needed) {
        limit.rlim_cur = MIN(needed, limit.rlim_max);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

mb_seats *mb_seats_new(const mb_fleet *fleet)
{
    size_t n_stations = fleet->nodes->len, n_seats = n_stations * fleet->jobs;
    mb_seats *seats = g_new(mb_seats, 1);

    *seats = (mb_seats){.fleet = fleet,
                        .n_seats = n_seats,
                        .n_stations = n_stations,
                        .seats = g_new0(mb_seat, n_seats),
                        .stations = g_new0(mb_station, n_stations)};
    for (size_t i = 0; i < n_stations; i++) {
        mb_station *station = &seats->stations[i];
        *station = (mb_station){.node = fleet->nodes->pdata[i],
                                .seats = seats->seats + i * fleet->jobs,
                                .busy_cores = hwloc_bitmap_alloc(),
                                .busy_gpus = hwloc_bitmap_alloc()};
        for (unsigned k = 0; k < fleet->jobs; k++)
            station->seats[k] =
                (mb_seat){.station = station, .node = station->node, .deadline_ns = MB_NEVER};
    }
    allow_descriptors(MB_PROCESS_FDS * n_seats + 64);
    if (fleet->backend->workers_are_nearby)
        mb_family_adopt_orphans();
    return seats;
}

static bool any_worker_left(const mb_seats *seats)
{
    for (size_t i = 0; i < seats->n_seats; i++) {
        if (seats->seats[i].link && !mb_link_is_over(seats->seats[i].link))
            return true;
    }
    return false;
}

void mb_seats_free(mb_seats *seats)
{
    uint64_t deadline_ns = mb_now_ns() + EXIT_PATIENCE_NS;

    if (!seats)
        return;
    for (size_t i = 0; i < seats->n_seats; i++) {
        if (seats->seats[i].link)
            mb_link_hang_up(seats->seats[i].link);
    }
    while (any_worker_left(seats) && mb_now_ns() < deadline_ns)
        mb_seats_poll(seats, -1, deadline_ns);
    for (size_t i = 0; i < seats->n_seats; i++) {
        mb_link_free(seats->seats[i].link);
        g_free(seats->seats[i].assignment);
    }
    for (size_t i = 0; i < seats->n_stations; i++) {
        hwloc_bitmap_free(seats->stations[i].busy_cores);
        hwloc_bitmap_free(seats->stations[i].busy_gpus);
    }
    g_free(seats->stations);
    g_free(seats->seats);
    g_free(seats);
}

static size_t count_usable(const mb_seats *seats)
{
    size_t n = 0;

    for (size_t i = 0; i < seats->n_stations; i++)
        n += !seats->stations[i].given_up;
    return n;
}

bool mb_seats_has_nodes(const mb_seats *seats)
{
    return count_usable(seats) > 0;
}

static const mb_slot *find_slot(const mb_seats *seats, const mb_station *station,
                                const mb_assignment *assignment)
{
    if (station->given_up || station->n_busy == seats->fleet->jobs ||
        (station->rests_until_ns && station->rests_until_ns > mb_now_ns()) ||
        (station == assignment->lost_on && count_usable(seats) > 1))
        return NULL;

    const GPtrArray *slots =
        mb_fleet_slots(seats->fleet, station->node, &assignment->ticket.demand.request);
    for (guint i = 0; i < slots->len; i++) {
        const mb_slot *slot = slots->pdata[i];
        if (!hwloc_bitmap_intersects(slot->cores, station->busy_cores) &&
            !hwloc_bitmap_intersects(slot->gpus, station->busy_gpus))
            return slot;
    }
    return NULL;
}

mb_seat *mb_seats_take(mb_seats *seats, mb_assignment *assignment)
{
    mb_station *best = NULL;
    const mb_slot *slot = NULL;

    for (size_t i = 0; i < seats->n_stations; i++) {
        mb_station *station = &seats->stations[i];
        const mb_slot *found =
            !best || station->n_busy < best->n_busy ? find_slot(seats, station, assignment) : NULL;
        if (found) {
            best = station;
            slot = found;
        }
    }
    if (!best)
        return NULL;

    mb_seat *seat = best->seats;
    while (seat->assignment)
        seat++;
    seat->assignment = assignment;
    seat->slot = slot;
    hwloc_bitmap_or(best->busy_cores, best->busy_cores, slot->cores);
    hwloc_bitmap_or(best->busy_gpus, best->busy_gpus, slot->gpus);
    best->n_busy++;
    seats->n_busy++;
    return seat;
}

mb_assignment *mb_seats_release(mb_seats *seats, mb_seat *seat)
{
    mb_station *station = seat->station;

    hwloc_bitmap_andnot(station->busy_cores, station->busy_cores, seat->slot->cores);
    hwloc_bitmap_andnot(station->busy_gpus, station->busy_gpus, seat->slot->gpus);
    station->n_busy--;
    seats->n_busy--;
    seat->deadline_ns = MB_NEVER;
    return g_steal_pointer(&seat->assignment);
}

typedef struct {
    const mb_seats *seats;
    bool found_any;
} orphan_search;

/* A child in our own session is the shell's that started us, not a script's. */
static void kill_if_orphan(pid_t child, void *context)
{
    orphan_search *search = context;

    for (size_t i = 0; i < search->seats->n_seats; i++) {
        const mb_link *link = search->seats->seats[i].link;
        if (link && link->process.pid == child)
            return;
    }
    if (getsid(child) != getsid(0) && kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child)
        search->found_any = true;
}

void mb_seats_drop_worker(mb_seats *seats, mb_seat *seat)
{
    orphan_search search = {seats, seats->fleet->backend->workers_are_nearby};

    g_clear_pointer(&seat->link, mb_link_free);
    while (search.found_any) {
        search.found_any = false;
        mb_family_each_child(getpid(), kill_if_orphan, &search);
    }
}

void mb_seats_note_start(const mb_seat *seat)
{
    seat->station->n_failed_starts = 0;
    seat->station->rests_until_ns = seat->station->unknown_since_ns = 0;
}

void mb_seats_note_failed_start(mb_seats *seats, const mb_seat *seat, const mb_warnings *warnings)
{
    mb_backend *backend = seats->fleet->backend;
    mb_station *station = seat->station;

    /* The node's other seats fail with it, and one question answers for all. */
    if (station->given_up || station->rests_until_ns > mb_now_ns())
        return;

    mb_node_health health =
        backend->ops->check_node ? backend->ops->check_node(backend, seat->node->name) : MB_NODE_UP;
    uint64_t now_ns = mb_now_ns();
    if (health == MB_NODE_UNKNOWN && !station->unknown_since_ns)
        station->unknown_since_ns = now_ns;
    station->rests_until_ns =
        now_ns +
        (health == MB_NODE_UNKNOWN ? UNKNOWN_REST_NS : FIRST_REST_NS << station->n_failed_starts++);
    station->given_up =
        health == MB_NODE_GONE || station->n_failed_starts == MAX_FAILED_STARTS ||
        (health == MB_NODE_UNKNOWN && now_ns - station->unknown_since_ns > UNKNOWN_PATIENCE_NS);

    g_autoptr(GPtrArray) lines = mb_last_lines(seat->link->diagnostics->str, 2);
    g_autofree char *said = mb_texts_join(lines, "; ");
    mb_warn(warnings, "nothing could be started on node %s, %s: %s", seat->node->name,
            station->given_up ? "so it is no longer used" : "which will be tried again", said);
}

uint64_t mb_seats_next_wakeup(const mb_seats *seats)
{
    uint64_t next_ns = MB_NEVER;

    for (size_t i = 0; i < seats->n_stations; i++) {
        uint64_t until_ns = seats->stations[i].rests_until_ns;
        /* With nothing running, a rest that has only just ended must still wake us. */
        if (until_ns && !seats->stations[i].given_up &&
            (seats->n_busy == 0 || until_ns > mb_now_ns()))
            next_ns = MIN(next_ns, until_ns);
    }
    return next_ns;
}

void mb_seats_poll(mb_seats *seats, int signal_fd, uint64_t deadline_ns)
{
    size_t n = MB_PROCESS_FDS * seats->n_seats;
    g_autofree struct pollfd *fds = g_new(struct pollfd, n + 1);

    for (size_t i = 0; i < seats->n_seats; i++)
        mb_link_prepare_poll(seats->seats[i].link, fds + MB_PROCESS_FDS * i);
    fds[n] = (struct pollfd){.fd = signal_fd, .events = POLLIN};
    if (poll(fds, n + 1, mb_poll_timeout(deadline_ns)) <= 0)
        return;
    for (size_t i = 0; i < seats->n_seats; i++) {
        if (seats->seats[i].link)
            mb_link_exchange(seats->seats[i].link, fds + MB_PROCESS_FDS * i);
    }
}
