/* usage: burn SECONDS
 * Uses that much CPU time, however long it takes. */
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
    clock_t enough = (clock_t)(argc == 2 ? strtod(argv[1], NULL) * CLOCKS_PER_SEC : 0);

    while (clock() < enough) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
    return 0;
}
