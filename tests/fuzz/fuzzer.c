/* libFuzzer's entry, for the reader that FUZZED_READER names. */
#include <glib.h>

#include "readers.h"

int LLVMFuzzerTestOneInput(const char *bytes, size_t size)
{
    const mb_fuzzed_reader *reader = mb_fuzzed_readers;

    while (reader->name && g_strcmp0(reader->name, g_getenv("FUZZED_READER")) != 0)
        reader++;
    if (!reader->name)
        g_error("FUZZED_READER must name a folder of tests/fuzz/inputs");
    reader->read(bytes, size);
    return 0;
}
