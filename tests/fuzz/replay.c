/* usage: replay tests/fuzz/inputs
 * Gives each reader its kept inputs, and every shorter start of each. */
#include <stdio.h>
#include <string.h>

#include "readers.h"
#include "util/files.h"

int main(int argc, char **argv)
{
    for (const mb_fuzzed_reader *reader = mb_fuzzed_readers; argc == 2 && reader->name; reader++) {
        g_autofree char *folder = g_build_filename(argv[1], reader->name, NULL);
        g_autoptr(GPtrArray) names = mb_dir_list(folder, NULL);
        if (!names || names->len == 0)
            g_error("%s has no input", folder);
        for (guint i = 0; i < names->len; i++) {
            g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
            g_autoptr(GString) input = mb_file_read(path, 1 << 20, NULL);
            puts(path);
            for (size_t size = 1; size <= input->len; size++) {
                /* A copy of just that size, so that ASan sees a read past its end. */
                g_autofree char *start = memcpy(g_malloc(size), input->str, size);
                reader->read(start, size);
            }
        }
    }
    return argc == 2 ? 0 : 2;
}
