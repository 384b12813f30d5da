/* The few utilities that Linux does in a way of its own. */
#pragma once

/* Copies the rest of one open file to another. Returns 0 or an errno value. */
int mb_copy_bytes(int from_fd, int to_fd);

/* The same, with read and write alone. */
int mb_copy_bytes_portably(int from_fd, int to_fd);
