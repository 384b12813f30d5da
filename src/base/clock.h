/* The monotonic clock, in the nanoseconds that every deadline uses. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MB_MILLISECOND UINT64_C(1000000)
#define MB_SECOND UINT64_C(1000000000)
#define MB_NEVER UINT64_MAX

static inline uint64_t mb_now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * MB_SECOND + (uint64_t)now.tv_nsec;
}

/* The timeout to give poll() so that it returns at `deadline_ns` or just after. */
static inline int mb_poll_timeout(uint64_t deadline_ns)
{
    if (deadline_ns == MB_NEVER)
        return -1;

    uint64_t now = mb_now_ns();
    uint64_t left_ms = deadline_ns > now ? (deadline_ns - now) / MB_MILLISECOND + 1 : 0;
    return left_ms > INT32_MAX ? INT32_MAX : (int)left_ms;
}
