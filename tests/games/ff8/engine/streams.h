/* Loads that a summon polls. */
#pragma once
#include "base.h"

void file_start(s32 file, void *to);
s32 file_state(void); /* negative while a file is on its way */
void stream_request(s32 file, void *to);
s32 stream_is_busy(void);
