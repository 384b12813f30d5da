/* File and folder primitives that the worker shares with the runner, on libc alone.
 * Functions that return int give 0 or an errno value. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

int mb_write_all(int fd, const void *bytes, size_t size);

/* Reads the start of a file as a string. False if it cannot be read. */
bool mb_read_start(const char *path, char *text, size_t capacity);

/* Creates the folder and its missing parents. EEXIST means the folder itself was there. */
int mb_mkdir_new(const char *path);

/* Creates the folder that holds `path`, unless it exists. */
int mb_mkdir_parent(const char *path);

/* Removes a file or a whole folder, read-only parts too, and never follows a link.
 * An absent path is no error. */
int mb_remove_tree(const char *path);
