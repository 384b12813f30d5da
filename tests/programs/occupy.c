/* usage: occupy MEGABYTES SECONDS PROCESSES [reserved megabytes]
 * Fills memory, shares it among that many processes, and holds it for a while. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void *map(const char *megabytes, size_t *size)
{
    *size = (strtoul(megabytes, NULL, 10) << 20) + 1;
    return mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                -1, 0);
}

int main(int argc, char **argv)
{
    size_t size;

    if (argc < 4 || (argc > 4 && map(argv[4], &size) == MAP_FAILED))
        return 2;

    void *memory = map(argv[1], &size);
    if (memory == MAP_FAILED)
        return 2;
    memset(memory, 1, size);
    for (long n = strtol(argv[3], NULL, 10); n > 1 && fork() > 0; n--)
        continue;
    usleep((useconds_t)(strtod(argv[2], NULL) * 1e6));
    while (wait(NULL) > 0)
        continue;
    return 0;
}
