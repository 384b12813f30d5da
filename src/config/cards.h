/* The madgraph/cards action: a process's description as MadGraph's proc card and launch card. */
#pragma once

#include "util/value.h"

#define MB_PROC_CARD "proc_card.dat"
#define MB_LAUNCH_CARD "launch_card.dat"

/* `arguments` has process, and may have proc_card_preamble and default_launch. */
bool mb_cards_compose(const mb_value *arguments, GString *proc_card, GString *launch_card,
                      GError **error);
