#include "util/error.h"

#include <errno.h>

G_DEFINE_QUARK(madbench, mb_error)

bool mb_set_error(GError **error, mb_error_code code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(MB_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

static mb_error_code code_for_errno(int errno_value)
{
    switch (errno_value) {
    case ENOENT:
        return MB_ERROR_NOT_FOUND;
    case EACCES:
    case EPERM:
        return MB_ERROR_PERMISSION;
    case ENOSPC:
    case EDQUOT:
    case EROFS:
    case EFBIG:
    case EIO:
        return MB_ERROR_STORAGE;
    default:
        return MB_ERROR_SYSTEM;
    }
}

bool mb_set_errno(GError **error, int errno_value, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return mb_set_error(error, code_for_errno(errno_value), "%s: %s", what,
                        g_strerror(errno_value));
}

void mb_warn(const mb_warnings *warnings, const char *format, ...)
{
    va_list arguments;

    if (!warnings)
        return;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    warnings->emit(warnings->context, message);
}
