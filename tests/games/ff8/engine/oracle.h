/* Calls that tell a test what each packet truly is. They change nothing and store nothing; README.md explains them. */
#pragma once
#include "base.h"

/* A new object now lives at this address. What is random from frame to frame is born again on every frame. */
void oracle_birth(const void *object);
/* The packets that follow belong to this part of this object. NULL stands for the running task itself. */
void oracle_object(const void *object, s32 part);
/* The packets that follow show this face of this mesh or sprite. NULL ends a draw. */
void oracle_face(const void *source, s32 face);
