/* Where tasks can run: -j seats on each node, the cores and GPUs in use, and each node's health. */
#pragma once

#include "run/fleet.h"
#include "run/link.h"
#include "run/stage.h"

typedef struct mb_station mb_station; /* a node with its seats */

/* A task on its way through the scheduler. */
typedef struct {
    size_t task;
    mb_ticket ticket;
    unsigned warmups_left;
    const mb_station *lost_on; /* where its first attempt vanished; NULL before */
    mb_measurement loss;       /* what to record if there is no second */
} mb_assignment;

typedef struct {
    mb_station *station;
    const mb_node *node;
    mb_link *link;             /* NULL while it has no worker */
    mb_assignment *assignment; /* NULL while it is free */
    const mb_slot *slot;
    gint64 started_s;
    uint64_t deadline_ns; /* for the worker to be done with; MB_NEVER if there is none */
} mb_seat;

typedef struct {
    const mb_fleet *fleet;
    size_t n_seats, n_busy, n_stations;
    mb_seat *seats;
    mb_station *stations;
} mb_seats;

mb_seats *mb_seats_new(const mb_fleet *fleet);

/* Also ends the workers, and waits a few seconds for them to end their tasks. */
void mb_seats_free(mb_seats *seats);

/* Gives the assignment a seat and a slot on the least busy node that has both; NULL if none has. */
mb_seat *mb_seats_take(mb_seats *seats, mb_assignment *assignment);

/* Returns the assignment to the caller. */
mb_assignment *mb_seats_release(mb_seats *seats, mb_seat *seat);

/* Frees a worker that vanished, and kills what it has left behind on this machine. */
void mb_seats_drop_worker(mb_seats *seats, mb_seat *seat);

/* A node on which a worker did not start rests for a while, or is given up. */
void mb_seats_note_failed_start(mb_seats *seats, const mb_seat *seat, const mb_warnings *warnings);
void mb_seats_note_start(const mb_seat *seat);

bool mb_seats_has_nodes(const mb_seats *seats);

/* When the next resting node may be tried again; MB_NEVER if none rests. */
uint64_t mb_seats_next_wakeup(const mb_seats *seats);

/* Sleeps until a worker has news, `deadline_ns` passes or `signal_fd` is readable. */
void mb_seats_poll(mb_seats *seats, int signal_fd, uint64_t deadline_ns);
