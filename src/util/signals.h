/* Turns the signals that stop madbench into something that poll() can wait for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Catches INT, TERM and HUP (unless nohup is in force), and USR1, Slurm's time-limit warning. */
void mb_signals_catch(void);

/* Readable once a signal has arrived, and from then on; -1 before mb_signals_catch. */
int mb_signals_fd(void);

/* The first signal that arrived, or 0. */
int mb_signals_received(void);

/* False if a signal cut the sleep short. */
bool mb_signals_sleep(uint64_t ns);
