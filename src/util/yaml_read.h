/* Reads one YAML document into a value tree, with anchors and merge keys.
 * Scalars stay as typed, apart from true, false, null and digits grouped by underscores. */
#pragma once

#include "util/value.h"

#define MB_MAX_YAML_BYTES (16U << 20)

/* `name` stands for the file in messages. An empty document gives null. */
mb_value *mb_yaml_parse(const char *name, const char *bytes, size_t size, GError **error);

mb_value *mb_yaml_load(const char *path, GError **error);

typedef bool mb_yaml_item_reader(const mb_value *item, void *context, GError **error);

/* For a file too long to hold: hands over, one by one, the items listed under a top-level key. */
bool mb_yaml_read_items(const char *path, const char *key, mb_yaml_item_reader *read_item,
                        void *context, GError **error);

/* The value that `text` has as an unquoted scalar. */
mb_value *mb_yaml_plain_scalar(const char *text);
