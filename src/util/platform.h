/* The few utilities that Linux does in a way of its own. */
#pragma once

#include <sys/types.h>

/* Copies an open file of `size` bytes to an empty one. Returns 0 or an errno value. */
int mb_copy_bytes(int from_fd, int to_fd, off_t size);

/* The same, with read and write alone. */
int mb_copy_bytes_portably(int from_fd, int to_fd);
