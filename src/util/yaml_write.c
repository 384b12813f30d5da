#include "util/yaml_write.h"

#include <string.h>
#include <yaml.h>

#include "util/files.h"

struct mb_yaml_writer {
    yaml_emitter_t emitter;
    yaml_event_t event;
};

/* Never fails, so that the emitter needs no checks; the stream remembers any error. */
static int write_to_stream(void *stream, unsigned char *bytes, size_t size)
{
    fwrite(bytes, 1, size, stream);
    return 1;
}

static void emit(mb_yaml_writer *writer, int initialised)
{
    if (!initialised || !yaml_emitter_emit(&writer->emitter, &writer->event))
        g_error("cannot write YAML: %s", writer->emitter.problem);
}

mb_yaml_writer *mb_yaml_begin(FILE *stream)
{
    mb_yaml_writer *writer = g_new0(mb_yaml_writer, 1);

    if (!yaml_emitter_initialize(&writer->emitter))
        g_error("out of memory");
    yaml_emitter_set_output(&writer->emitter, write_to_stream, stream);
    yaml_emitter_set_unicode(&writer->emitter, 1);
    yaml_emitter_set_width(&writer->emitter, -1);
    emit(writer, yaml_stream_start_event_initialize(&writer->event, YAML_UTF8_ENCODING));
    emit(writer, yaml_document_start_event_initialize(&writer->event, NULL, NULL, NULL, 1));
    mb_yaml_open(writer, MB_MAP);
    return writer;
}

void mb_yaml_end(mb_yaml_writer *writer)
{
    mb_yaml_close(writer, MB_MAP);
    emit(writer, yaml_document_end_event_initialize(&writer->event, 1));
    emit(writer, yaml_stream_end_event_initialize(&writer->event));
    yaml_emitter_delete(&writer->emitter);
    g_free(writer);
}

void mb_yaml_open(mb_yaml_writer *writer, mb_kind list_or_map)
{
    yaml_event_t *event = &writer->event;

    emit(writer,
         list_or_map == MB_MAP
             ? yaml_mapping_start_event_initialize(event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE)
             : yaml_sequence_start_event_initialize(event, NULL, NULL, 1,
                                                    YAML_BLOCK_SEQUENCE_STYLE));
}

void mb_yaml_close(mb_yaml_writer *writer, mb_kind list_or_map)
{
    emit(writer, list_or_map == MB_MAP ? yaml_mapping_end_event_initialize(&writer->event)
                                       : yaml_sequence_end_event_initialize(&writer->event));
}

static void put_scalar(mb_yaml_writer *writer, const char *text, yaml_scalar_style_t style)
{
    emit(writer, yaml_scalar_event_initialize(&writer->event, NULL, NULL, (yaml_char_t *)text, -1,
                                              1, 1, style));
}

/* Errs towards yes: needless quotes do no harm. */
static bool needs_quotes(const char *text)
{
    static const char *const words[] = {"",    "~",  "null", "true", "false", "yes",   "no",  "on",
                                        "off", "<<", "=",    ".inf", "-.inf", "+.inf", ".nan"};

    /* Our own reader takes a bare no-break space for a slip. */
    if (strstr(text, "\xC2\xA0"))
        return true;
    if (strchr("+-.0123456789", *text)) {
        bool is_date = strlen(text) > 5 && strspn(text, G_CSET_DIGITS) == 4 && text[4] == '-';
        if (is_date || !text[strspn(text, "+-._:0123456789abcdefABCDEFxo")])
            return true;
    }
    for (size_t i = 0; strlen(text) <= 5 && i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0)
            return true;
    }
    return false;
}

void mb_yaml_put_string(mb_yaml_writer *writer, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);

    put_scalar(writer, mended ? mended : text,
               strchr(text, '\n')   ? YAML_DOUBLE_QUOTED_SCALAR_STYLE
               : needs_quotes(text) ? YAML_SINGLE_QUOTED_SCALAR_STYLE
                                    : YAML_ANY_SCALAR_STYLE);
}

void mb_yaml_put_number(mb_yaml_writer *writer, const char *digits)
{
    put_scalar(writer, digits, YAML_PLAIN_SCALAR_STYLE);
}

void mb_yaml_put_members(mb_yaml_writer *writer, const mb_value *map)
{
    for (size_t i = 0; i < mb_length(map); i++) {
        mb_yaml_put_string(writer, mb_text(mb_key(map, i)));
        mb_yaml_put_value(writer, mb_item(map, i));
    }
}

void mb_yaml_put_value(mb_yaml_writer *writer, const mb_value *value)
{
    switch (mb_kind_of(value)) {
    case MB_NULL:
        put_scalar(writer, "null", YAML_PLAIN_SCALAR_STYLE);
        break;
    case MB_BOOL:
        put_scalar(writer, mb_is_true(value) ? "true" : "false", YAML_PLAIN_SCALAR_STYLE);
        break;
    case MB_NUMBER:
        mb_yaml_put_number(writer, mb_text(value));
        break;
    case MB_STRING:
        mb_yaml_put_string(writer, mb_text(value));
        break;
    case MB_LIST:
        mb_yaml_open(writer, MB_LIST);
        for (size_t i = 0; i < mb_length(value); i++)
            mb_yaml_put_value(writer, mb_item(value, i));
        mb_yaml_close(writer, MB_LIST);
        break;
    case MB_MAP:
        mb_yaml_open(writer, MB_MAP);
        mb_yaml_put_members(writer, value);
        mb_yaml_close(writer, MB_MAP);
        break;
    }
}

bool mb_yaml_save(const char *path, const mb_value *map, GError **error)
{
    g_autoptr(mb_draft) draft = mb_draft_open(path, error);

    if (!draft)
        return false;

    mb_yaml_writer *writer = mb_yaml_begin(draft->stream);
    mb_yaml_put_members(writer, map);
    mb_yaml_end(writer);
    return mb_draft_commit(draft, error);
}
