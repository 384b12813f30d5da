/* What madbench needs to know about MadGraph, which exits with 0 whatever happens: the folders
 * that a card asks for, and the words in which MadGraph reports an error. */
#pragma once

#include <glib.h>

/* One name per `output` command; "" where the card leaves the choice to MadGraph. */
GPtrArray *mb_proc_card_outputs(const char *card);

/* The error that the ends of MadGraph's two logs report, without colours; NULL if there is none. */
char *mb_madgraph_complaint(const char *stdout_text, const char *stderr_text);
