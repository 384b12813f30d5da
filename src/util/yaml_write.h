/* Writes block-style YAML that reads back the same under YAML 1.1 and 1.2.
 * A document is a mapping, whose long lists can be written item by item. */
#pragma once

#include <stdio.h>

#include "util/value.h"

typedef struct mb_yaml_writer mb_yaml_writer;

/* Write errors are left on the stream, for whoever closes it. */
mb_yaml_writer *mb_yaml_begin(FILE *stream);
void mb_yaml_end(mb_yaml_writer *writer);

/* Every key of `map`, into the mapping that is open. */
void mb_yaml_put_members(mb_yaml_writer *writer, const mb_value *map);

void mb_yaml_put_value(mb_yaml_writer *writer, const mb_value *value);
void mb_yaml_put_string(mb_yaml_writer *writer, const char *text); /* a key, or an item */
void mb_yaml_put_number(mb_yaml_writer *writer, const char *digits);
void mb_yaml_open(mb_yaml_writer *writer, mb_kind list_or_map);
void mb_yaml_close(mb_yaml_writer *writer, mb_kind list_or_map);

/* Replaces the file with one mapping. */
bool mb_yaml_save(const char *path, const mb_value *map, GError **error);
