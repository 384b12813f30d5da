/* madbench's GError domain, and ways to describe a failure and return it in one statement. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define MB_ERROR mb_error_quark()
GQuark mb_error_quark(void);

typedef enum {
    MB_ERROR_INVALID,     /* the user's input is wrong */
    MB_ERROR_NOT_FOUND,   /* a file is absent */
    MB_ERROR_PERMISSION,  /* a file may not be read, written or executed */
    MB_ERROR_STORAGE,     /* a disk is full, read-only or failing */
    MB_ERROR_SYSTEM,      /* anything else that the machine refused */
    MB_ERROR_UNREACHABLE, /* Slurm did not answer; asking later may work */
} mb_error_code;

/* Both return false. The second appends the text for `errno_value`. */
bool mb_set_error(GError **error, mb_error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool mb_set_errno(GError **error, int errno_value, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* As macros, so that compilers and analysers see that the result is false. */
#define mb_fail(...) (mb_set_error(__VA_ARGS__), false)
#define mb_fail_errno(...) (mb_set_errno(__VA_ARGS__), false)

/* Where lower layers send what the user should know but that stops nothing. */
typedef struct {
    void (*emit)(void *context, const char *message);
    void *context;
} mb_warnings;

/* `warnings` may be NULL, to drop the message. */
void mb_warn(const mb_warnings *warnings, const char *format, ...) G_GNUC_PRINTF(2, 3);
